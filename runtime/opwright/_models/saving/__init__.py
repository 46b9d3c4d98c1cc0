"""Turns a loaded model, or a program's own functions, into the contents of a SavedModel."""
