"""From `Op`s to every decision about their Python: names, types, defaults, docs and modules."""
