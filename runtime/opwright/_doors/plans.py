"""The form of a run that passes rewrite."""

from opwright._executor.plans.steps import Program, Readers, Step, Value, readers_of
