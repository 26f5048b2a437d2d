"""Predictors besides the tree, the comparison with them, and loading any saved model."""
