"""The releases of TensorFlow that a new C++ project is built for."""

import re
from dataclasses import dataclass

from opwright_codegen._diagnostics import GenerationError, quoted

DEFAULT_RELEASE = "2.22"
_OLDEST = 15
_OLDEST_BESIDE_OPWRIGHT = 19  # Earlier releases need a NumPy that is too old for opwright.
_LAST_ON_PYTHON_3_9 = 20
_FIRST_ON_PYTHON_3_12 = 16


@dataclass(frozen=True)
class Releases:
    """Some releases of TensorFlow 2. `minors` are their second numbers, in rising order."""

    minors: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Releases":
        """Reads a list such as "2.19,2.22"."""
        minors = set()
        for word in map(str.strip, text.split(",")):
            if not (match := re.fullmatch(r"2\.([1-9][0-9])", word)) or int(match[1]) < _OLDEST:
                raise GenerationError(
                    f"--tensorflow: {quoted(word)} is not a release from 2.{_OLDEST} on; give"
                    " the first two numbers of each, as in 2.19,2.22"
                )
            minors.add(int(match[1]))
        if max(minors) < _OLDEST_BESIDE_OPWRIGHT:
            raise GenerationError(
                f"--tensorflow: list 2.{_OLDEST_BESIDE_OPWRIGHT} or a later release too, since the"
                " project's own environment needs one that can be installed beside opwright"
            )
        return cls(tuple(sorted(minors)))

    @property
    def specifier(self) -> str:
        """The version specifier that admits these releases, and no others."""
        first, last = self.minors[0], self.minors[-1]
        if first == last:
            return f"~=2.{first}.0"
        gaps = (f"!=2.{minor}.*" for minor in range(first, last) if minor not in self.minors)
        return ",".join([f">=2.{first}", f"<2.{last + 1}", *gaps])

    @property
    def oldest_python(self) -> str:
        return "3.9" if self.minors[0] <= _LAST_ON_PYTHON_3_9 else "3.10"

    @property
    def build_python(self) -> str:
        """The range of Pythons on which each of the releases can be installed."""
        return ">=3.10,<3.13" if self.minors[0] >= _FIRST_ON_PYTHON_3_12 else ">=3.10,<3.12"
