"""The errors that riskmill raises on purpose, and help with wording them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, TypeVar

from riskmill.core.result.messages import listing, say

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound="BaseModel")


class RiskmillError(Exception):
    """The root of riskmill's errors. Its message is written for the user."""

    @property
    def message(self) -> str:
        """The message itself, which unlike `str(error)` can be translated."""
        return self.args[0] if self.args else ""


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
    return error.message if isinstance(error, RiskmillError) else f"{type(error).__name__}: {error}"


def unknown(what: str, name: object, known: Iterable[str], field: str | None = None) -> InputError:
    """Build the error for a name that is not among the `known` ones. `what` is a message, such as "column"."""
    known = list(known)
    if close := get_close_matches(str(name), known, n=1):
        hint = say("Did you mean '{name}'?", name=close[0])
    else:
        hint = say("Choose from {names}.", names=listing(known, 20))
    return InputError(say("There is no {what} '{name}'. {hint}", what=what, name=name, hint=hint), field)


def invalid(error: "ValidationError", under: str = "") -> InputError:
    """Turn pydantic's first complaint into an error that names the field."""
    first = error.errors(include_url=False)[0]
    field = ".".join(str(part) for part in (under, *first["loc"]) if part != "")
    fault = _fault(first)
    return InputError(say("{field}: {fault}", field=field, fault=fault) if field else fault, field or None)


def _fault(complaint: Mapping[str, Any]) -> str:
    """Return one of pydantic's complaints as a sentence, in the words of our own validator if that raised it."""
    if complaint["type"] == "extra_forbidden":
        return say("There is no such field; remove it.")
    cause = complaint.get("ctx", {}).get("error")
    if isinstance(cause, RiskmillError):
        return cause.message
    return say("{fault}.", fault=cause.args[0] if isinstance(cause, ValueError) and cause.args else complaint["msg"])


def parse(model: type[M], values: Mapping[str, Any], under: str = "") -> M:
    """Validate settings, raising `InputError` for an unknown name or a bad value."""
    from pydantic import ValidationError

    for name in values:
        if name not in model.model_fields:
            raise unknown(say("setting"), name, model.model_fields, f"{under}.{name}".lstrip("."))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise invalid(error, under) from None
