"""The errors that opwright raises, named after TensorFlow's status codes."""

import contextlib
from collections.abc import Iterable, Iterator

from opwright._base.public import public


@public
class OpwrightError(Exception):
    """The base of every error that opwright raises."""


@public
class InvalidArgumentError(OpwrightError, ValueError):
    """An input, attr or feed has a value that the op cannot take."""


@public
class ArgumentTypeError(InvalidArgumentError, TypeError):
    """An input, attr or feed has the wrong type or dtype."""


@public
class NotFoundError(OpwrightError, LookupError):
    """An op, node, file or gradient that was asked for does not exist."""


@public
class AlreadyExistsError(OpwrightError):
    """A name is taken."""


@public
class FailedPreconditionError(OpwrightError):
    """The call is right but comes at the wrong time, such as a read before any write."""


@public
class OutOfRangeError(OpwrightError, IndexError):
    """An index lies past the end, or a closed queue has run dry."""


@public
class UnimplementedError(OpwrightError, NotImplementedError):
    """An op has no kernel, or opwright lacks a feature that a model needs."""


@public
class DataLossError(OpwrightError):
    """A file is damaged."""


@public
class ResourceExhaustedError(OpwrightError):
    """Memory ran out, or input is past a stated limit."""


@public
class DeadlineExceededError(OpwrightError, TimeoutError):
    """A wait took longer than its timeout."""


@public
class CancelledError(OpwrightError):
    """A wait was ended from outside, as when its queue is closed."""


@public
class InternalError(OpwrightError):
    """A kernel, shape function or gradient broke its op's definition."""


def located(error: Exception, where: str) -> OpwrightError:
    """Returns any error as one of ours, with the place where it arose put before its message."""
    if isinstance(error, OpwrightError):
        return type(error)(f"{where}: {error}")
    if isinstance(error, MemoryError):
        return ResourceExhaustedError(f"{where}: out of memory. {error}")
    if isinstance(error, RecursionError):
        return ResourceExhaustedError(f"{where}: calls are nested past Python's recursion limit")
    if isinstance(error, NotImplementedError):
        return UnimplementedError(f"{where}: {error}")
    if isinstance(error, ValueError | IndexError | ArithmeticError):
        return InvalidArgumentError(f"{where}: {error}")
    return InternalError(f"{where}: {type(error).__name__}: {error}")


@contextlib.contextmanager
def needing_extra(extra: str, packages: str, title: str) -> Iterator[None]:
    """Turns a failed import of an optional package into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in packages.split():
            raise
        raise UnimplementedError(
            f"{title} is not installed; install the extra opwright[{extra}], "
            f"or run: pip install {packages}"
        ) from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Returns ` (did you mean "x"?)` if a known word is close to this one, and else nothing."""
    import difflib  # Only errors need these two.
    import json

    if len(word) > 200:  # Comparing takes time that grows with the square of the length.
        return ""
    by_case = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    return f" (did you mean {json.dumps(by_case[close[0]], ensure_ascii=False)}?)" if close else ""
