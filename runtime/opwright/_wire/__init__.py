"""Reads and writes bytes: files, protobuf messages, and the tensors within them."""
