"""Turns Python functions into graph functions, and caches the results."""
