"""Baskets and their items."""
