"""Places other than NumPy for ops to run, and devices that watch them run."""
