"""Asks TensorFlow about ops, in a process of its own and in any environment."""
