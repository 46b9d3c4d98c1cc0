"""What every call loads anyway, such as definitions and the registry, for passes and checks."""

from opwright._base.errors import did_you_mean
from opwright._ops.bound import BoundOp
from opwright._ops.callbacks import keywords_of
from opwright._ops.registry import (
    STANDARD_LIBRARY,
    compiled_libraries,
    find_op,
    gradients,
    kernels,
    libraries,
    no_gradient,
    pass_loaders,
    require_op,
    shape_functions,
)
from opwright._ops.spec import LOOPS, Arg, OpSpec, TensorValue, parse_spec
from opwright._tensors.tensor import EagerTensor
from opwright._types.dtypes import BY_NUMBER, REF_OFFSET
