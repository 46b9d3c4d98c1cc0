"""Graph functions: tracing them, calling them, and branching and looping with them."""
