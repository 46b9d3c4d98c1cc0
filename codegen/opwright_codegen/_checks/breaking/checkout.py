"""Checks out only those files of a commit that are asked for, following links and submodules."""

import bisect
import fnmatch
import os
from pathlib import Path

from opwright_codegen._checks.breaking.git import Repository
from opwright_codegen._diagnostics import GenerationError


class Checkout:
    """Mirrors the work tree at `root` in `folder`. Links that lead out of it still work."""

    def __init__(self, repository: Repository, tree: str, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self._parts = [_Part(repository, tree, folder)]
        self._place_links(self._parts[0])

    def fetch(self, path: Path, pattern: str = "*") -> bool:
        """Writes a file, or those below a folder whose names match. Says whether any was new."""
        is_new = False
        todo, done = [path], set()
        while todo:
            wanted = todo.pop()
            while self._open_submodule(real := Path(os.path.realpath(wanted))):
                pass  # Its links may lead the path elsewhere.
            if real not in done:
                done.add(real)
                for part in self._parts:
                    is_new |= part.fetch(real, pattern)
                    todo += (link for link in part.links if link.is_relative_to(real))
        return is_new

    def holds(self, folder: Path) -> bool:
        self.fetch(folder, pattern="")  # That writes nothing, but opens the submodules on the way.
        return any(part.below(Path(os.path.realpath(folder))) for part in self._parts)

    def _open_submodule(self, path: Path) -> bool:
        """Opens a submodule that holds the path or lies below it. Returns False if none is left."""
        for part in self._parts:
            for folder in part.submodules:
                if path.is_relative_to(folder) or folder.is_relative_to(path):
                    self._open(part, folder)
                    return True
        return False

    def _open(self, parent: "_Part", folder: Path) -> None:
        commit = parent.submodules.pop(folder)
        clone = parent.repository.submodule(
            folder.relative_to(parent.folder).as_posix(), parent.tree
        )
        name = folder.relative_to(self.folder)
        # One that was never initialized is empty on both sides.
        if (self.root / name).is_dir() and not any((self.root / name).iterdir()):
            return
        if not (clone and (tree := clone.tree_of(commit))):
            raise GenerationError(
                f"the submodule {name.as_posix()} was at {commit}, which is not here; fetch it"
            )
        self._parts.append(_Part(clone, tree, folder))
        self._place_links(self._parts[-1])

    def _place_links(self, part: "_Part") -> None:
        for link in filter(Path.is_symlink, part.links):
            target = link.readlink()
            if not Path(os.path.normpath(link.parent / target)).is_relative_to(self.folder):
                link.unlink()
                link.symlink_to(self.root / link.parent.relative_to(self.folder) / target)


class _Part:
    """Writes the files of the outer repository or of one submodule, and all its links at once."""

    def __init__(self, repository: Repository, tree: str, folder: Path) -> None:
        self.repository, self.tree, self.folder = repository, tree, folder
        entries = repository.read_tree(tree)
        links = [name for name, entry in entries.items() if entry.is_link]
        repository.check_out(links, folder)
        self.links = [folder / name for name in links]
        self.submodules = {folder / name: it.id for name, it in entries.items() if it.is_submodule}
        self._files = sorted(name for name, entry in entries.items() if not entry.is_submodule)
        self._written = set(links)

    def fetch(self, path: Path, pattern: str) -> bool:
        new = {
            name
            for name in self.below(path)
            if fnmatch.fnmatch(name.rpartition("/")[2], pattern) or self.folder / name == path
        } - self._written
        self.repository.check_out(new, self.folder)
        self._written |= new
        return bool(new)

    def below(self, path: Path) -> list[str]:
        """Returns the name of the file at a path, or the names of all those below it."""
        if self.folder.is_relative_to(path):
            return self._files
        if not path.is_relative_to(self.folder):
            return []
        name = path.relative_to(self.folder).as_posix()
        # "0" is the character after "/".
        return self._between(name, f"{name}\0") + self._between(f"{name}/", f"{name}0")

    def _between(self, low: str, high: str) -> list[str]:
        start, end = (bisect.bisect_left(self._files, bound) for bound in (low, high))
        return self._files[start:end]
