"""The languages that riskmill speaks. Each but English has a gettext catalogue beside this file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations
from importlib.resources import files
from typing import Literal

from riskmill.core.result.messages import translated_by

Language = Literal["en", "zh"]
NAMES: dict[Language, str] = {"en": "English", "zh": "中文"}

_spoken: ContextVar[Language] = ContextVar("language", default="en")


def spoken() -> Language:
    """Return the language that messages are being rendered in."""
    return _spoken.get()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Render messages in a language within a `with` block, in this thread."""
    token = _spoken.set(language)
    try:
        with translated_by(None if language == "en" else _catalogue(language)):
            yield
    finally:
        _spoken.reset(token)


@cache
def _catalogue(language: Language) -> GNUTranslations:
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with (files("riskmill.core.result") / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
