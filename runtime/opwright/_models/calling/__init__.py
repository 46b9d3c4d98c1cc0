"""Calls a loaded model's functions, also under a tape and within another graph."""
