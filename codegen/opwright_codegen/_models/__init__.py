"""Describes and runs graphs and SavedModels, for the verbs `inspect` and `run`."""
