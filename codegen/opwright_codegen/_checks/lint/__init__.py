"""The rules of `opwright lint` that reading the definitions does not already apply."""
