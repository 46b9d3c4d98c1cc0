"""Copies files out of a commit, and touches neither the work tree nor the index."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError


class Commit:
    """`scratch` is an empty folder, in which the copies take the layout of the repository."""

    def __init__(self, ref: str, scratch: Path) -> None:
        self._tree = scratch / "tree"
        self._environment = {**os.environ, "GIT_INDEX_FILE": str(scratch / "index")}
        try:
            self._root = Path(os.fsdecode(self._git("rev-parse", "--show-toplevel").strip()))
            tree = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")
        except (GenerationError, FileNotFoundError) as error:
            raise GenerationError(
                f"{ref} is neither a path nor a commit here ({error}); a shallow clone must"
                " fetch the commit first"
            ) from None
        self._git("read-tree", "--no-sparse-checkout", tree.decode().strip())

    def copy_of(self, path: Path) -> Path:
        """Where the commit's version of a path in the work tree is, once it is fetched."""
        relative = os.path.relpath(path.resolve(), self._root)
        if Path(relative).parts[:1] == (os.pardir,):
            raise GenerationError(f"{path} is outside the repository, so no commit holds it")
        return self._tree / relative

    def original_of(self, copy: Path) -> Path:
        return Path(os.path.relpath(self._root / os.path.relpath(copy, self._tree)))

    def fetch(self, copies: Iterable[Path]) -> None:
        names = [Path(os.path.relpath(copy, self._tree)).as_posix() for copy in copies]
        at_root = ["-C", str(self._root), "--literal-pathspecs"]
        files = self._git(*at_root, "ls-files", "-z", "--", *names)
        prefix = f"--prefix={self._tree.as_posix()}/"
        self._git(*at_root, "checkout-index", "--force", "-z", "--stdin", prefix, stdin=files)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        command = ["git", *arguments]
        done = subprocess.run(command, input=stdin, env=self._environment, capture_output=True)
        if done.returncode:
            raise GenerationError(f"git: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout
