"""Makes every decision about the Python of an `Op`: names, types, defaults, docs and modules."""
