"""Reverse-mode differentiation, for tapes and for graphs."""
