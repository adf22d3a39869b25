"""The errors that riskmill raises on purpose, and help with wording them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound="BaseModel")


class RiskmillError(Exception):
    """The root of riskmill's errors. Its message is written for the user."""


class InputError(RiskmillError, ValueError):
    """A table, setting or row that cannot be used.

    `field` is the dotted name of the request field at fault, where there is one.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def plain_interruptions() -> Iterator[None]:
    """Let an interruption pass as itself. Numba wraps one that arrives during a kernel in `SystemError`s."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if cause is None or isinstance(cause, Exception):
            raise
        raise cause from None


def reason_for(error: Exception) -> str:
    """Word any exception for the user."""
    return str(error) if isinstance(error, RiskmillError) else f"{type(error).__name__}: {error}"


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote and join names, cutting a long list short."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(what: str, name: object, known: Iterable[str], field: str | None = None) -> InputError:
    """Build the error for a name that is not among the `known` ones."""
    known = list(known)
    close = get_close_matches(str(name), known, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Choose from {listing(known, 20)}."
    return InputError(f"There is no {what} '{name}'. {hint}", field)


def invalid(error: "ValidationError", under: str = "") -> InputError:
    """Turn pydantic's first complaint into an error that names the field."""
    first = error.errors(include_url=False)[0]
    field = ".".join(str(part) for part in (under, *first["loc"]) if part != "")
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    if first["type"] == "extra_forbidden":
        message = "There is no such field; remove it"
    return InputError(f"{field}: {message}." if field else f"{message}.", field or None)


def parse(model: type[M], values: Mapping[str, Any], under: str = "") -> M:
    """Validate settings, raising `InputError` for an unknown name or a bad value."""
    from pydantic import ValidationError

    for name in values:
        if name not in model.model_fields:
            raise unknown("setting", name, model.model_fields, f"{under}.{name}".lstrip("."))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise invalid(error, under) from None
