"""Finds, reads and replaces the files of a SavedModel."""
