"""Reads files of definitions into checked `Op`s. Nothing here knows about Python wrappers."""
