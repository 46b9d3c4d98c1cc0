"""Plumbing that knows nothing of tensors: errors, argument checks, locks and ordering."""
