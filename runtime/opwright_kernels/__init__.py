"""The kernels, shape functions and gradients of the standard library. Nothing here is public.

Each module implements the file of the same name in opdefs/, and loads when one of its ops is first
used. What several of them share is in `support`.
"""
