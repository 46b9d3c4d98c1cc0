"""Defines `ow.save_model`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from opwright._base.checks import require_path
from opwright._base.errors import ArgumentTypeError, FailedPreconditionError, OpwrightError, located
from opwright._base.public import public
from opwright._models.folder.writing import write_model
from opwright._models.objects.changes import require_no_changes
from opwright._models.objects.model import SavedModel, Signatures
from opwright._models.saving.from_functions import contents_of_functions
from opwright._models.saving.from_loaded import contents_of_model
from opwright._models.state.runner import eagerly
from opwright._wire.files import StrPath


@public
def save_model(model: SavedModel | Mapping[str, Callable[..., Any]], folder: StrPath) -> None:
    """Writes a SavedModel, which TensorFlow, TensorFlow Serving and `load_saved_model` read.

    If the save is cut off, an earlier model in the folder stays whole.

    Args:
        model: A loaded model, which is saved with its present values. Or the signatures of a new
            one by name, which are saved with the variables and tables that they use. Each is an
            `ow.function` with an `input_signature`, a result of `trace()` or an `ow.Signature`.
        folder: Where to write it. That may be where it was loaded from.
    """
    if not isinstance(model, SavedModel | Mapping) or not model:
        raise ArgumentTypeError(
            'save_model takes a loaded model or a dict such as {"serving_default": function}, '
            f"not {model!r}"
        )
    require_path(folder, "save_model: folder")
    try:
        with eagerly():
            if isinstance(model, SavedModel):
                require_no_changes(model._runner, model._added_attributes())
                contents = contents_of_model(model._runner)
                _require_as_loaded(model.signatures)
            else:
                contents = contents_of_functions(model)
        write_model(Path(folder), contents)
    except OpwrightError as error:
        raise located(error, f'saving "{folder}"') from error.__cause__


def _require_as_loaded(signatures: object) -> None:
    if not isinstance(signatures, Signatures) or signatures.as_loaded not in (None, signatures):
        raise FailedPreconditionError(
            '"signatures" was changed after loading; to save those, pass dict(model.signatures)'
        )
