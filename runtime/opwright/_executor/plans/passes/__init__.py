"""Rewrites of a program that make it faster and change its results by rounding at most."""

from __future__ import annotations

import os
from collections.abc import Callable

from opwright._base.errors import InvalidArgumentError
from opwright._executor.plans.passes.constants import fold_constants, preload_constants
from opwright._executor.plans.passes.forwarding import drop_identities, inline_calls
from opwright._executor.plans.passes.variables import freeze_variables
from opwright._executor.plans.steps import Program
from opwright._ops.registry import kernels, pass_loaders

Pass = Callable[[Program], None]

_SWITCH = "OPWRIGHT_SKIP_PASSES"
_FOR_ANY_DEVICE = (inline_calls, preload_constants, drop_identities)


def all_passes() -> list[Pass]:
    """Returns all passes in order. They ignore control edges, so suit only steps run in order."""
    kernels.find("Const")  # Loads the standard kernels, which register their passes.
    registered = [each for load in pass_loaders for each in load()]
    return [*_FOR_ANY_DEVICE, freeze_variables, fold_constants, *registered]


def chosen_passes(on_numpy: bool) -> list[Pass]:
    passes = {each.__name__: each for each in all_passes()}
    skipped = os.environ.get(_SWITCH, "").replace(",", " ").split()
    if unknown := [name for name in skipped if name not in ("all", *passes)]:
        raise InvalidArgumentError(
            f'{_SWITCH} names "{unknown[0]}", which is no pass; take all or {", ".join(passes)}'
        )
    kept = [] if "all" in skipped else [passes[name] for name in passes if name not in skipped]
    return [each for each in kept if on_numpy or each in _FOR_ANY_DEVICE]
