"""Loads a SavedModel as the objects that a program uses: the model, its parts and its methods."""
