"""The checks, shapes, numbers and pieces of gradients that every subject needs."""
