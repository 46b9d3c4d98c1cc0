"""Compiles nodes into a plan: lowers them to steps, runs passes, and makes closures."""
