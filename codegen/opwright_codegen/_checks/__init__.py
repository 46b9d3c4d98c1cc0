"""The rules of `lint`, `breaking` and `kernels`, in a folder for each command."""
