"""Constants, indexing, variables and queues, all of which are made of calls to ops by name."""
