"""From files to checked `Op`s. Nothing here knows about Python wrappers."""
