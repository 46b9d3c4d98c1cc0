"""Generates a one-op library from ops.pbtxt, and uses it beside the standard ops."""

from pathlib import Path

import opwright as ow
import opwright_codegen
import opwright_ops as ops


def main() -> None:
    opwright_codegen.generate(Path(__file__).parent)  # The same as `opwright generate`.
    import shrink_ops

    x = ow.constant([-2.0, 0.25, 1.0])
    with ow.GradientTape() as tape:
        tape.watch(x)
        y = shrink_ops.soft_shrink(x, by=0.5)
        loss = ops.reduce_sum(y * y, axis=0)
    print("soft_shrink:", y.numpy())
    print("gradient:   ", tape.gradient(loss, x).numpy())


if __name__ == "__main__":
    main()
