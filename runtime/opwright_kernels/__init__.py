"""The kernels, shape functions and gradients of the standard library. Nothing here is public.

There is a folder for each subject. A module in it implements the file of the same name in opdefs/,
and loads when one of its ops is first used; one that begins with `_` is a helper of that subject.
What every subject needs is in `support`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from opwright._doors.old_pickles import note_moves
from opwright._doors.ops import pass_loaders


def _passes() -> Sequence[Callable[[Any], None]]:
    from opwright_kernels.passes import PASSES  # Eager calls need none of them.

    return PASSES


pass_loaders.append(_passes)

# The classes of state and of variants, as the pickles of earlier releases name them.
note_moves(
    {
        f"{__name__}.{old}": f"{__name__}.{new}"
        for old, new in {
            "ragged_variant": "ragged.variant",
            "state_dense_table": "state.dense_table",
            "state_optional": "state.optional",
            "state_stack": "state.stack",
            "support.queues": "state._queues",
            "support.random_bits": "random._bits",
            "support.resources": "state._resources",
            "support.rows": "state._rows",
            "support.tables": "state._tables",
            "support.tensor_array": "state._tensor_array",
            "support.tensor_list": "state._tensor_list",
        }.items()
    }
)
