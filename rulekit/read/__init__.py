"""Files to frames or baskets."""
