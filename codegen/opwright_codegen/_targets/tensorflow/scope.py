"""Spells dtypes and type variables for a module that can import NumPy, but not opwright."""

from collections.abc import Sequence

from opwright import dtypes
from opwright_codegen._definitions.model import Value
from opwright_codegen._python.scope import Scope


class TensorFlowScope(Scope):
    """Writes a dtype as the type of the items that `numpy()` gives, which all packages share."""

    def scalar(self, dtype: str) -> str:
        return self._numpy_scalar(dtype) or self.name("Any")

    def _numpy_scalar(self, dtype: str) -> str | None:
        """Returns None for bfloat16 and its kin, which type checkers cannot tell apart."""
        if dtype in ("resource", "variant"):
            return f"{self.name('np')}.void"
        stored = dtype.removeprefix("q")
        return None if stored in dtypes.__all__ else super().scalar(stored)

    def _bound(self, allowed: Sequence[str]) -> str:
        """Writes a `Union`, because a bound is evaluated, and Python 3.9 has no `|` for types."""
        scalars = list(dict.fromkeys(filter(None, map(self._numpy_scalar, allowed))))
        if len(scalars) > 1:
            return self.generic("Union", *scalars)
        return scalars[0] if scalars else super()._bound(())

    def _fallback(self, default: Value | None) -> str:
        """Returns Any, since a `tf.Tensor`, a `tf.DType` or a name may be of any dtype."""
        return self.name("Any")
