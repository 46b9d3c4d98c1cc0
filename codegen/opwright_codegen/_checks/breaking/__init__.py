"""The rules of `opwright breaking`, and how it finds the earlier version."""
