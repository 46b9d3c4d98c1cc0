"""Dtypes, static shapes, and the conversion of Python values to arrays."""
