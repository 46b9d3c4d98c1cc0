"""Spells identifiers, and decides who gets one when several want it."""

import functools
import re
from collections.abc import Iterable

# Ours, not the interpreter's, so that the output does not depend on the Python that made it.
_KEYWORD_LIST = """
    False None True __debug__ and as assert async await break class continue def del elif else
    except finally for from global if import in is lambda nonlocal not or pass raise return try
    while with yield
    """
KEYWORDS = frozenset(_KEYWORD_LIST.split())

# On Windows these name devices, with any ending.
DEVICE_NAMES = frozenset(
    ["aux", "con", "nul", "prn", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))]
)

# A capital begins a word if a small letter is on either side of it: TopKV2 is top_kv2.
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9_])(?=[A-Z][a-z])")


@functools.lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """Spells an op's name as a function's, in the way that TensorFlow does."""
    return _WORD_START.sub("_", name).replace(">", "_").lower()


def camel_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split("[_>]", name))


def file_name(name: str) -> str:
    """Returns what a module or page is called on disk, where Windows forbids some names."""
    return f"_{name}_" if name in DEVICE_NAMES else name


class Namer:
    """Hands out the identifiers of one scope."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def is_free(self, name: str) -> bool:
        return name not in self._taken and name not in KEYWORDS

    def claim(self, name: str) -> str:
        while not self.is_free(name):
            name += "_"
        self._taken.add(name)
        return name

    def claim_all(self, names: Iterable[str]) -> list[str]:
        """Serves free names first, so that an escaped `in` does not displace a real `in_`."""
        names = list(names)
        if len(wanted := set(names)) == len(names) and not (
            wanted & self._taken or wanted & KEYWORDS
        ):
            self._taken |= wanted
            return names
        granted = [(name, self.is_free(name) and self.claim(name)) for name in names]
        return [free or self.claim(name) for name, free in granted]

    def claim_numbered(self, stem: str) -> str:
        """Claims a name that no caller writes. Among those, `T3` reads better than `T__`."""
        name, number = stem, 1
        while not self.is_free(name):
            number += 1
            name = f"{stem}_{number}" if stem[-1].isdigit() else f"{stem}{number}"
        return self.claim(name)
