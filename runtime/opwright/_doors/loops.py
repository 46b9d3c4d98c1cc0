"""The compiler of loops, which the standard kernels tell how to call NumPy directly."""

from opwright._executor.loops.dataflow import as_while
from opwright._executor.loops.loop import Loop
from opwright._executor.loops.site import Form, Name, Site
from opwright._executor.loops.source import Dialect
from opwright._executor.loops.turn import read_only
