"""Adds to a frozen program what opwright imports by name, which PyInstaller cannot see."""

from typing import Any

from PyInstaller import isolated
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = collect_data_files("opwright") + collect_data_files("opwright_kernels")
hiddenimports = [*collect_submodules("opwright"), "ml_dtypes", "PIL.Image", "PIL.ImageFile"]


def hook(api: Any) -> None:
    users = api.module_graph.get_code_using("opwright.abi")
    packages = [name for name, code in users.items() if "register" in code.co_names]
    modules, libraries = isolated.call(_needs, packages)
    api.add_imports(*modules)
    api.add_binaries(libraries)


def _needs(packages: list[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """Returns the modules of packages and kernels, and each op library with its new folder.

    It runs in a process of its own, which has none of this module's names.
    """
    import glob
    import importlib
    import os

    from opwright._doors.ops import STANDARD_LIBRARY, compiled_libraries, libraries
    from opwright_codegen._library_files import as_glob

    done: set[str] = set()
    pending = {STANDARD_LIBRARY, *packages}
    while pending:  # Kernels may import further generated packages.
        for name in pending:
            importlib.import_module(name)
        done |= pending
        families = (family for ops in libraries.values() for family in ops.values())
        pending = {family.kernels for family in families if family.kernels} - done
    binaries = []
    for package, paths in compiled_libraries.items():
        home = importlib.import_module(package).__path__[0]
        for path in (file for each in paths for file in glob.glob(as_glob(str(each)))):
            folder = os.path.join(*package.split("."), os.path.relpath(os.path.dirname(path), home))
            binaries.append((path, os.path.normpath(folder)))
    return sorted(done), binaries
