"""What the kernels of queues, optimizers and lists share with sessions and forks."""

from opwright._base.locks import call_in_forked_child, holding
from opwright._resources.limits import limited, run_options
from opwright._types.arrays import Unread
