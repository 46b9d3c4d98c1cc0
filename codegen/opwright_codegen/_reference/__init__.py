"""Writes the Markdown reference of a package, for `opwright docs`."""
