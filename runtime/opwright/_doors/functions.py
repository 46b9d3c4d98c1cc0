"""The gradients of calls, branches and loops, which need the runtime's tracing."""

from opwright._functions.gradients import call_gradient, gradient_of
from opwright._functions.loop_gradients import while_gradient
from opwright._ops.spec import BRANCHES, CALLS, LOOPS
