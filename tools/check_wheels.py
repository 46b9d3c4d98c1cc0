"""Checks that opwright installs without a compiler on each Python that its classifiers name.

It asks uv to resolve the dependencies from wheels alone, for each system, and installs nothing.
"""

import itertools
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"
SYSTEMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
# TensorFlow has wheels for few of these, and only those who ask for it need it.
UNCHECKED_EXTRAS = {"tensorflow"}
# For each extra, the targets that it has no wheels for. Its page in the docs names the same gaps.
WITHOUT_WHEELS = {"onnx": r"3\.15 |.*-darwin", "text": r"3\.15 x86_64-apple-darwin"}


def oldest_macos(python: str) -> str:
    return "15.0" if tuple(map(int, python.split("."))) >= (3, 15) else "13.0"  # As google-re2.


def problem(project: dict[str, Any], python: str, system: str) -> str | None:
    """Why the project's requirements do not resolve, if they do not."""
    extras = project["optional-dependencies"]
    gaps = {name for name, where in WITHOUT_WHEELS.items() if re.match(where, f"{python} {system}")}
    checked = extras.keys() - UNCHECKED_EXTRAS - gaps
    requirements = itertools.chain(project["dependencies"], *(extras[name] for name in checked))
    listing = "\n".join(requirements)
    options = ["--only-binary=:all:", f"--python-version={python}", f"--python-platform={system}"]
    # The systems share most of what uv must look up, and its cache answers far sooner.
    for network in (["--offline"], []):
        done = subprocess.run(
            [os.environ.get("UV", "uv"), "pip", "compile", "--quiet", *options, *network, "-"],
            input=listing,
            capture_output=True,
            text=True,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": oldest_macos(python)},
        )
        if not done.returncode:
            return None
    return f"Python {python} on {system}: {done.stderr}"


def main(pyproject: Path) -> int:
    project = tomllib.loads(pyproject.read_text("utf-8"))["project"]
    pythons = re.findall(r"Python :: (3\.\d+)", "\n".join(project["classifiers"]))
    if not pythons:
        sys.exit(f"{pyproject} has no classifier for a version of Python")
    targets = list(itertools.product(pythons, SYSTEMS))
    problems = [found for target in targets if (found := problem(project, *target))]
    print(*problems, f"{len(targets) - len(problems)} of {len(targets)} resolve", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else PYPROJECT))
