"""The files that models are kept in: GraphDefs, checkpoints and SavedModels."""
