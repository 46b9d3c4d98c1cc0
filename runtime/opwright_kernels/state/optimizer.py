"""Steps of optimizers.

A rule is a pure function from the op's inputs, with values for variables, to the variables' new
values. It serves resources and references, and whole variables as well as some of their rows.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Ref, Shape
from opwright._doors.ops import OpSpec, find_op
from opwright._doors.state import holding
from opwright_kernels.array._indexed import are_distinct, rounds
from opwright_kernels.state._resources import value_of, variable, variable_shape
from opwright_kernels.support.checks import Shaped, require, require_indices, require_rank
from opwright_kernels.support.numbers import widened
from opwright_kernels.support.shapes import joined, merge, part, with_rank

Values = tuple[Array, ...]
Rule = Callable[..., Values]


def _toward(average: Array, x: Array, decay: Array) -> Array:
    moved: Array = average + (x - average) * (1 - decay)
    return moved


def _require_penalties(**penalties: Array) -> None:
    for name, value in penalties.items():
        require(value >= 0, f"{name} must not be negative, but is {value}")


def gradient_descent(var: Array, alpha: Array, delta: Array) -> Values:
    return (var - alpha * delta,)


def proximal_descent(var: Array, alpha: Array, l1: Array, l2: Array, delta: Array) -> Values:
    var = var - alpha * delta
    if l1 > 0:
        var = np.sign(var) * np.maximum(abs(var) - alpha * l1, 0)
    return (var / (1 + l2 * alpha),)


def plain_momentum(
    var: Array, accum: Array, lr: Array, grad: Array, momentum: Array, *, use_nesterov: bool
) -> Values:
    accum = accum * momentum + grad
    return var - (grad * lr + accum * momentum * lr if use_nesterov else accum * lr), accum


def keras_momentum(
    var: Array, accum: Array, lr: Array, grad: Array, momentum: Array, *, use_nesterov: bool
) -> Values:
    accum = accum * momentum - grad * lr
    return var + (accum * momentum - grad * lr if use_nesterov else accum), accum


def adam(var: Array, m: Array, v: Array, *inputs: Array, use_nesterov: bool) -> Values:
    beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = inputs
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    direction = _toward(m, grad, beta1) if use_nesterov else m
    return var - direction * rate / (np.sqrt(v) + epsilon), m, v


def amsgrad(var: Array, m: Array, v: Array, vhat: Array, *inputs: Array) -> Values:
    beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = inputs
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    vhat = np.maximum(vhat, v)
    return var - m * rate / (np.sqrt(vhat) + epsilon), m, v, vhat


def adamax(var: Array, m: Array, v: Array, *inputs: Array) -> Values:
    beta1_power, lr, beta1, beta2, epsilon, grad = inputs
    m, v = _toward(m, grad, beta1), np.maximum(beta2 * v, abs(grad))
    return var - lr / (1 - beta1_power) * (m / (v + epsilon)), m, v


def adagrad(
    var: Array, accum: Array, lr: Array, epsilon: Array | int, grad: Array, *, update_slots: bool
) -> Values:
    accum = accum + grad * grad if update_slots else accum
    return var - grad * lr / (np.sqrt(accum) + epsilon), accum


def adagrad_v1(var: Array, accum: Array, lr: Array, grad: Array, *, update_slots: bool) -> Values:
    return adagrad(var, accum, lr, 0, grad, update_slots=update_slots)


def proximal_adagrad(
    var: Array, accum: Array, lr: Array, l1: Array, l2: Array, grad: Array
) -> Values:
    require(lr > 0, f"lr must be positive, but is {lr}")
    _require_penalties(l1=l1, l2=l2)
    accum = accum + grad * grad
    return *proximal_descent(var, lr / np.sqrt(accum), l1, l2, grad), accum


def adadelta(var: Array, accum: Array, accum_update: Array, *inputs: Array) -> Values:
    lr, rho, epsilon, grad = inputs
    accum = _toward(accum, grad * grad, rho)
    step = np.sqrt(accum_update + epsilon) / np.sqrt(accum + epsilon) * grad
    return var - step * lr, accum, _toward(accum_update, step * step, rho)


def rms_prop(var: Array, ms: Array, mom: Array, *inputs: Array) -> Values:
    lr, rho, momentum, epsilon, grad = inputs
    ms = _toward(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / np.sqrt(ms + epsilon)
    return var - mom, ms, mom


def centered_rms_prop(var: Array, mg: Array, ms: Array, mom: Array, *inputs: Array) -> Values:
    lr, rho, momentum, epsilon, grad = inputs
    mg, ms = _toward(mg, grad, rho), _toward(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / np.sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom


def ftrl(
    var: Array, accum: Array, linear: Array, *inputs: Array, multiply_linear_by_lr: bool
) -> Values:
    grad, lr, l1, l2, l2_shrinkage, lr_power = inputs
    scale, divisor = (lr, 1) if multiply_linear_by_lr else (1, lr)
    new_accum = accum + grad * grad
    before, after = accum**-lr_power, new_accum**-lr_power
    linear = linear + (grad + 2 * l2_shrinkage * var) * scale - (after - before) / divisor * var
    shrunk = (l1 * scale * np.sign(linear) - linear) / (after / divisor + 2 * l2 * scale)
    return np.where(abs(linear) > l1 * scale, shrunk, 0), new_accum, linear


def ftrl_v1(*inputs: Array, multiply_linear_by_lr: bool) -> Values:
    *first, lr_power = inputs
    no_shrinkage = np.zeros_like(lr_power)
    return ftrl(*first, no_shrinkage, lr_power, multiply_linear_by_lr=multiply_linear_by_lr)


def _require_ftrl_settings(given: dict[str, Array], multiply_linear_by_lr: bool) -> None:
    """Checks the settings of FTRL, which TensorFlow does only for the sparse steps."""
    lr, lr_power = given["lr"], given["lr_power"]
    require(lr > 0 or (multiply_linear_by_lr and lr == 0), f"lr must be positive, but is {lr}")
    require(lr_power <= 0, f"lr_power must not be positive, but is {lr_power}")
    _require_penalties(**{name: given[name] for name in given if name.startswith(("l1", "l2"))})


_RULES: dict[str, Rule] = {
    "GradientDescent": gradient_descent,
    "ProximalGradientDescent": proximal_descent,
    "Momentum": plain_momentum,
    "KerasMomentum": keras_momentum,
    "Adam": adam,
    "AdamWithAmsgrad": amsgrad,
    "AdaMax": adamax,
    "Adagrad": adagrad_v1,
    "AdagradV2": adagrad,
    "ProximalAdagrad": proximal_adagrad,
    "Adadelta": adadelta,
    "RMSProp": rms_prop,
    "CenteredRMSProp": centered_rms_prop,
    "Ftrl": ftrl_v1,
    "FtrlV2": ftrl,
}
_RULE_ATTRS = {"use_nesterov", "update_slots", "multiply_linear_by_lr"}


def _write_rows(cells: list[Ref], indices: Array, new: Values) -> None:
    with contextlib.ExitStack() as stack:
        # Any copy, for which memory may be lacking, is made before the first variable changes.
        values = [stack.enter_context(cell.changing()) for cell in cells]
        for value, rows in zip(values, new, strict=True):
            value[indices] = rows


class _Step:
    """Serves as one op's kernel and shape function. The definition tells which input is which."""

    def __init__(self, spec: OpSpec, rule: Rule) -> None:
        self._rule = rule
        self._names = [arg.name for arg in spec.inputs]
        self._slots = sum(arg.is_ref or arg.dtype == "resource" for arg in spec.inputs)
        self._gives_ref = bool(spec.outputs)

    def kernel(self, *inputs: Any, T: ow.DType[Any], **attrs: Any) -> Ref | None:
        cells = [variable(handle) for handle in inputs[: self._slots]]
        given = dict(zip(self._names[self._slots :], inputs[self._slots :], strict=True))
        options = {name: attrs[name] for name in _RULE_ATTRS & attrs.keys()}
        with holding(cell.lock for cell in cells):
            self._check([value_of(cell, T).shape for cell in cells], given)
            if "indices" in given:
                _write_rows(cells, *self._new_rows(cells, given, options))
            else:
                inputs = (*(cell.read() for cell in cells), *given.values())
                new = self._rule(*map(widened, inputs), **options)
                for cell, value in zip(cells, [x.astype(T, copy=False) for x in new], strict=True):
                    cell.write(value)
        return cells[0] if self._gives_ref else None

    def _new_rows(
        self, cells: list[Ref], given: dict[str, Array], options: Any
    ) -> tuple[Array, Values]:
        """Returns the distinct indices, and what each variable's rows there are to be."""
        indices, grad = given.pop("indices"), given["grad"]
        require_indices(indices, len(cells[0].read()))
        if self._rule in (ftrl, ftrl_v1):
            _require_ftrl_settings(given, **options)

        def step(rows: Iterable[Array]) -> Values:
            return self._rule(*map(widened, [*rows, *given.values()]), **options)

        if are_distinct(indices):
            return indices, step(cell.read()[indices] for cell in cells)
        distinct, places = np.unique(indices, return_inverse=True)
        new = tuple(cell.read()[distinct] for cell in cells)
        for positions in rounds(places):
            at, given["grad"] = places[positions], grad[positions]
            for rows, update in zip(new, step(rows[at] for rows in new), strict=True):
                rows[at] = update
        return distinct, new

    def shape(self, *inputs: Output) -> Shape:
        given = dict(zip(self._names[self._slots :], inputs[self._slots :], strict=True))
        shape = self._check([variable_shape(handle) for handle in inputs[: self._slots]], given)
        return shape if self._gives_ref else None

    def _check(self, slots: Sequence[Shape], given: dict[str, Any]) -> Shape:
        shape = wanted = merge(*slots, what="the shapes of the variables")
        if "indices" in given:
            require(shape != (), "var must have rank 1 or more")
            wanted = joined(with_rank(given["indices"], "indices", 1), part(shape, 1))
        x: Shaped
        for name, x in given.items():
            if name in ("grad", "delta"):
                merge(x.shape, wanted, what=f"the shapes of {name} and of what it updates")
            elif name != "indices":
                require_rank(x, name, 0)
        return shape


for _name, _rule in _RULES.items():
    for _form in ("Apply", "ResourceApply", "SparseApply", "ResourceSparseApply"):
        if _op := find_op(_form + _name):  # Not every rule has every form.
            _step = _Step(_op.spec, _rule)
            ow.kernel(_op.name)(_step.kernel)
            ow.shape_function(_op.name)(_step.shape)
