"""The rules behind `lint`, `breaking` and `kernels`."""
