"""What the verbs `inspect` and `run` do with graphs and SavedModels."""
