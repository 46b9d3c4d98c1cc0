"""What generated packages are built on: the dispatch of their calls, and their lazy names."""
