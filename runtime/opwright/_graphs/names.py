"""The names of nodes, scopes and the arguments of functions."""

import re
from collections.abc import Container

from opwright._base.errors import InvalidArgumentError

_NODE_NAME = r"[A-Za-z0-9.][A-Za-z0-9_.\-/>]*"


def first_free(wanted: str, taken: Container[str], counts: dict[str, int]) -> str:
    """Returns the name, numbered if it is taken. `counts` remembers each name's last number."""
    name, count = wanted, counts.get(wanted, 0)
    while name in taken:
        count += 1
        name = f"{wanted}_{count}"
    if count:
        counts[wanted] = count
    return name


def check_name(name: object, caller: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(_NODE_NAME, name)):
        raise InvalidArgumentError(
            f"{caller}: {name!r} cannot name a node; start with a letter, a digit or a dot, "
            "and go on with those or _ - / >"
        )


def argument_name(wanted: str) -> str:
    """Returns the nearest name that TensorFlow takes for an argument or a result."""
    return re.sub("^[^a-z]+", "", re.sub("[^a-z0-9]", "_", wanted.lower())) or "value"
