"""Variables for scenarios, made in the same way on opwright and on TensorFlow."""

from kernels.catalogue import scenario

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # The shared_name that asks for a new resource.


class Resources:
    """Resource variables, used eagerly."""

    def __init__(self, raw):
        self.raw = raw

    def make(self, value):
        handle = self.raw.VarHandleOp(dtype=value.dtype, shape=value.shape, shared_name=ANONYMOUS)
        self.raw.AssignVariableOp(resource=handle, value=value)
        return handle

    def after(self, update, variables, dtype):
        return [self.raw.ReadVariableOp(resource=handle, dtype=dtype) for handle in variables]


class References:
    """Ref variables, used in a session."""

    def __init__(self, raw, run):
        self.raw, self.run = raw, run

    def make(self, value):
        ref = self.raw.VariableV2(shape=value.shape, dtype=value.dtype)
        self.run([self.raw.Assign(ref=ref, value=value)])
        return ref

    def after(self, update, variables, dtype):
        return [*self.run([update]), *self.run(variables)]


def in_both_forms(*ops, resource="Resource{}", only_resource=(), **options):
    """Registers `function(draw, variables, op)` for ops on references and their resource twins."""

    def register(function):
        def on_resources(draw, raw):
            return function(draw, Resources(raw), getattr(raw, draw.op))

        def on_references(draw, raw, run):
            return function(draw, References(raw, run), getattr(raw, draw.op))

        on_resources.__module__ = on_references.__module__ = function.__module__
        scenario(*map(resource.format, (*ops, *only_resource)), **options)(on_resources)
        scenario(*ops, graph=True, **options)(on_references)
        return function

    return register
