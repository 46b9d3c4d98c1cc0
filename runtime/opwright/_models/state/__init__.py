"""Holds a loaded model's session, variables and tables, which all its parts share."""
