"""Decides what runs an op: a kernel, a compiled library, a function or a device.

Eager dispatch and sessions both call it.
"""
