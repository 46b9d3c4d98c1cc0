"""The passes over a session's program that know how the standard kernels work.

The package registers them with the runtime, which runs them after its own.
"""

from opwright._doors.plans import offer_to_device
from opwright_kernels.passes.halves import widen_halves
from opwright_kernels.passes.in_place import tile_biases, work_in_place
from opwright_kernels.passes.loops import compile_loops
from opwright_kernels.passes.memory import keep_freed_memory
from opwright_kernels.passes.rows import keep_rows
from opwright_kernels.passes.scales import fold_scales
from opwright_kernels.passes.sequences import batch_time_steps
from opwright_kernels.passes.siblings import join_convolutions
from opwright_kernels.passes.slices import prepare_slices
from opwright_kernels.passes.winograd import use_winograd

PASSES = (
    keep_freed_memory,
    widen_halves,
    fold_scales,
    offer_to_device,
    use_winograd,
    join_convolutions,
    batch_time_steps,
    prepare_slices,
    keep_rows,
    work_in_place,
    tile_biases,
    compile_loops,
)
