"""The rules of `opwright kernels`, which checks that what is registered fits its op."""
