"""Fills the templates. They only lay text out, and a user's own take the place of ours."""

import traceback
from pathlib import Path

import jinja2

from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._output.formatting import CUT

_PACKAGED = Path(__file__).parent.parent / "templates"


class Templates:
    """A template in `overrides` can reach the one that it replaces as `opwright/<name>`."""

    def __init__(self, overrides: Path | None = None) -> None:
        packaged = jinja2.FileSystemLoader(_PACKAGED)
        loaders = [packaged, jinja2.PrefixLoader({"opwright": packaged})]
        if overrides:
            loaders.insert(0, jinja2.FileSystemLoader(overrides, encoding="utf-8-sig"))
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader(loaders),
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            keep_trailing_newline=True,
            lstrip_blocks=True,
            trim_blocks=True,
        )
        self._environment.globals["cut"] = CUT

    def render(self, template: str, /, **context: object) -> str:
        try:
            return self._environment.get_template(f"{template}.jinja").render(context)
        except GenerationError:
            raise
        except Exception as error:  # A template's expressions can raise anything.
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"{f.filename}:{f.lineno}" for f in frames if f.filename.endswith(".jinja")]
            place = places[-1] if places else f"{template}.jinja"
            raise GenerationError(f"{place}: {type(error).__name__}: {error}") from error
