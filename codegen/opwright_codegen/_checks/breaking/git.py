"""Asks git about commits, and touches neither the work tree nor the index."""

import os
import re
import subprocess
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from opwright_codegen._diagnostics import GenerationError

# Within a hook, these would tie git to the outer repository wherever it runs.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class TreeEntry(NamedTuple):
    mode: str
    kind: str
    id: str

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.kind == "commit"


class Repository:
    """Runs git in the repository that holds `folder`, with an index of its own in `scratch`."""

    def __init__(self, folder: Path, scratch: Path, *, is_submodule: bool = False) -> None:
        self._folder, self._scratch = folder, scratch
        hidden = _REPOSITORY_VARIABLES if is_submodule else ()
        self._environment = {key: value for key, value in os.environ.items() if key not in hidden}
        self._environment["GIT_INDEX_FILE"] = str(scratch / uuid.uuid4().hex)

    def root(self) -> Path:
        return Path(self._git("rev-parse", "--show-toplevel").strip("\n")).resolve()

    def tree_of(self, ref: str) -> str | None:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").strip()
        except GenerationError:
            return None

    def is_before_history(self, ref: str) -> bool:
        """Tells whether a ref that names no commit stands for the time before the first one."""
        if re.fullmatch(r"0{40}|0{64}", ref):  # CI gives this as the base of a first push.
            return True
        if child := re.fullmatch(r"(.+)[~^]1?", ref):
            is_whole = self._git("rev-parse", "--is-shallow-repository").strip() == "false"
            return is_whole and self.tree_of(child[1]) is not None
        return ref in ("HEAD", "@", self._git("branch", "--show-current").strip())

    def read_tree(self, tree: str) -> dict[str, TreeEntry]:
        """Lists a tree's files, and makes them the ones that `check_out` writes."""
        self._git("read-tree", "--no-sparse-checkout", "--no-recurse-submodules", tree)
        listed = self._git("ls-tree", "-r", "-z", "--full-tree", tree).split("\0")[:-1]
        lines = (line.split("\t", 1) for line in listed)
        return {name: TreeEntry(*about.split()) for about, name in lines}

    def check_out(self, names: Iterable[str], folder: Path) -> None:
        if listed := "".join(f"{name}\0" for name in names):
            prefix = f"--prefix={folder.as_posix()}/"
            self._git("checkout-index", "--force", "-z", "--stdin", prefix, stdin=listed)

    def submodule(self, path: str, tree: str) -> "Repository | None":
        """Finds the clone of a submodule of `tree`, even if it has since been moved or removed."""
        if (self._folder / path / ".git").exists():
            return Repository(self._folder / path, self._scratch, is_submodule=True)
        try:
            settings = self._git("config", "-z", "--list", "--blob", f"{tree}:.gitmodules")
        except GenerationError:
            return None
        for name in re.findall(rf"submodule\.([^\0]*)\.path\n{re.escape(path)}\0", settings):
            clone = self._folder / self._git("rev-parse", "--git-path", f"modules/{name}").strip()
            if clone.is_dir():
                repository = Repository(self._scratch, self._scratch, is_submodule=True)
                repository._environment |= {"GIT_DIR": str(clone), "GIT_WORK_TREE": os.curdir}
                return repository
        return None

    def _git(self, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["git", *arguments],
            input=os.fsencode(stdin),
            cwd=self._folder,
            env=self._environment,
            capture_output=True,
        )
        if done.returncode:
            raise GenerationError(f"git: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)
