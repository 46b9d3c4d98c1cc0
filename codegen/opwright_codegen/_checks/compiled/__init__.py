"""Holds a compiled op library to its definitions, for `opwright kernels` and the build hook."""
