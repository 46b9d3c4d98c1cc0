"""Fills the templates. They only lay text out, and a user's own take the place of ours."""

import traceback
from collections.abc import Callable
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from opwright_codegen._cache import Cache
from opwright_codegen._diagnostics import GenerationError

_PACKAGED = Path(__file__).parent.parent / "templates"


class _UsersLoader(jinja2.FileSystemLoader):
    has_loaded = False

    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source = super().get_source(environment, template)
        self.has_loaded = True
        return source


class _CompiledTemplates(jinja2.BytecodeCache):
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._cache.get(bucket.key + bucket.checksum)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._cache.put(bucket.key + bucket.checksum, bucket.code)


class Templates:
    """Fills our templates, or the user's of the same names.

    A template in `overrides` can reach the one that it replaces as `opwright/<name>`.
    """

    def __init__(self, overrides: Path | None = None, cache: Cache | None = None) -> None:
        packaged = jinja2.FileSystemLoader(_PACKAGED)
        self._users = _UsersLoader(overrides or [], encoding="utf-8-sig")
        loaders = [self._users, packaged, jinja2.PrefixLoader({"opwright": packaged})]
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader(loaders),
            undefined=jinja2.StrictUndefined,
            bytecode_cache=_CompiledTemplates(cache or Cache()),
            auto_reload=False,
            keep_trailing_newline=True,
            lstrip_blocks=True,
            trim_blocks=True,
        )
        self._environment.globals["cut"] = ""  # Users' templates may have `{{ cut }}`.

    @property
    def has_users_code(self) -> bool:
        """Whether any text so far came from a user's template."""
        return self._users.has_loaded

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
