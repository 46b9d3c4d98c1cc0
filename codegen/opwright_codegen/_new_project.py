"""Writes the files with which `opwright init` starts an op library."""

import contextlib
import importlib.metadata
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, urlsplit

from opwright_codegen import generate
from opwright_codegen._diagnostics import GenerationError, quoted
from opwright_codegen._output.render import Templates
from opwright_codegen._python.names import DEVICE_NAMES, KEYWORDS
from opwright_codegen._releases import Releases

# Each file, and its template. Those have other names, so that no tool takes them for our own files.
_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    ".github/workflows/ci.yml": "workflow.yml",
    "opdefs/ops.pbtxt": "ops.pbtxt",
    "src/{package}_kernels/__init__.py": "kernels.py",
    "tests/test_ops.py": "test_ops.py",
}
_CPP_FILES = {
    "pyproject.toml": "cpp/pyproject.toml",
    "hatch_build.py": "cpp/hatch_build.py",
    "README.md": "cpp/README.md",
    ".gitignore": "cpp/gitignore",
    ".github/workflows/ci.yml": "workflow.yml",
    "cc/zero_out.cc": "cpp/zero_out.cc",
    "src/{package}/_gradients.py": "cpp/gradients.py",
    "tests/test_ops.py": "cpp/test_ops.py",
}
_NEEDED = ("keras", "numpy", "opwright", "opwright_ops", "tensorflow")
_TAKEN = {*KEYWORDS, *DEVICE_NAMES, *sys.stdlib_module_names, *_NEEDED}
_ARCHIVES = (".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def create_project(
    folder: Path, name: str, opwright_url: str, releases: Releases | None = None
) -> list[Path]:
    """Writes a project, which is in C++ if it has `releases`. Returns the files to edit."""
    package = re.sub(r"[-. ]", "_", name.lower())
    if not re.fullmatch(r"[a-z]([a-z0-9_]*[a-z0-9])?", package) or package in _TAKEN:
        raise GenerationError(f'{quoted(name)} cannot name a package; give a --name like "my_ops"')
    layout = _CPP_FILES if releases else _FILES
    files = {folder / path.format(package=package): template for path, template in layout.items()}
    if present := [str(path) for path in files if os.path.lexists(path)]:
        raise GenerationError(f"init would overwrite {', '.join(present)}; give it a new folder")
    templates = Templates()
    context = {
        "package": package,
        "distribution": re.sub("_+", "-", package),
        "requirement": json.dumps(f"opwright{'[cpp]' if releases else ''} @ {opwright_url}"),
        "releases": releases,
    }
    # In `new/../old`, the folder `old` would seem not to exist yet.
    with _removed_on_failure(map(Path.resolve, [*files, folder / "src" / package])):
        for path, template in files.items():
            _write(path, templates.render(f"project/{template}", **context))
        if not releases:  # Reading C++ needs an extra, which the project's own build has.
            generate(folder)
    return list(files)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise GenerationError(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def _removed_on_failure(paths: Iterable[Path]) -> Iterator[None]:
    """Removes those paths and parents that a failed block made, so that `init` can run again."""
    new = {each for path in paths for each in (path, *path.parents) if not os.path.lexists(each)}
    try:
        yield
    except BaseException:
        for path in new:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif path.is_file():
                path.unlink()
        raise


def source_url(source: str | None) -> str:
    """Returns the URL for a requirement on opwright, which is not on a package index."""
    if source is None:
        return _installed_from()
    source = re.sub(r"^([\w.-]+@[\w.-]+):(?!//)/?", r"ssh://\1/", source)  # git's short form.
    if "://" in source:
        return _with_vcs(quote(source, safe="%/:@#?=&+[]"))
    if not Path(source).exists():
        raise GenerationError(f"{source}: there is no such file or folder, and it is not a URL")
    return Path(source).resolve().as_uri()


def _with_vcs(url: str) -> str:
    """Puts `git+` before the URL of a repository, which installers would take for an archive."""
    try:
        scheme, _, path, *_ = urlsplit(url)
    except ValueError as error:
        raise GenerationError(f"{url}: this is not a valid URL: {error}") from None
    is_folder = scheme == "file" and not re.search(r"\.git(/?$|@)", path)
    return url if "+" in scheme or path.endswith(_ARCHIVES) or is_folder else f"git+{url}"


def _installed_from() -> str:
    """Returns the URL that this opwright came from, which installers record (PEP 610)."""
    record = importlib.metadata.distribution("opwright").read_text("direct_url.json")
    if record is None:
        raise GenerationError("it is not known where opwright was installed from; give --source")
    origin = json.loads(record)
    url: str = origin["url"]
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return url
