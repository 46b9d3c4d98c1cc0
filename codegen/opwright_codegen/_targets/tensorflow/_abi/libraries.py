"""Loads compiled op libraries into TensorFlow."""

# TensorFlow ships no types, and the stubs that some users have leave out its inner modules.
# mypy: disable-error-code="import-untyped, import-not-found, attr-defined"
# pyright: reportMissingImports=false, reportMissingModuleSource=false
# pyright: reportAttributeAccessIssue=false

from collections.abc import Iterable
from pathlib import Path

import tensorflow as tf


def load_libraries(package: str, folders: Iterable[str], names: Iterable[str]) -> None:
    """`folders` is the package's `__path__`, which an editable install may make longer than one."""
    for name in names:
        places = [Path(folder, name) for folder in folders]
        path = next(filter(Path.is_file, places), None)
        if path is None:
            raise ImportError(
                f"{package}: the op library {places[0]} is missing; "
                "build it, or install the package again"
            )
        try:
            tf.load_library(str(path))
        except tf.errors.AlreadyExistsError as error:
            raise ImportError(
                f"{package}: the op library {path} defines an op that TensorFlow already has, "
                f"perhaps from another copy of the library: {error.message}"
            ) from None
        except tf.errors.OpError as error:
            raise ImportError(
                f"{package}: the op library {path} is incompatible with TensorFlow "
                f"{tf.__version__} on this machine; build it again, or install the TensorFlow "
                f"that it was built for: {error.message}"
            ) from None
