"""Reads the strings of a `REGISTER_OP` block as TensorFlow's `OpDefBuilder` does."""
