"""The form of a run that passes rewrite."""

from opwright._executor.plans.frames import Frame
from opwright._executor.plans.on_device import offer_to_device
from opwright._executor.plans.steps import Program, Readers, Step, Value, readers_of
