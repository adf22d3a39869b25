"""A job's result as facts, and the messages in which they are told."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskmill.core.result.facts import Chart, Child, Choice, Result, Series, Sheet

__all__ = ["Chart", "Child", "Choice", "Result", "Series", "Sheet"]


def __getattr__(name: str) -> Any:
    # Imported on first use: the command line needs messages at once, and NumPy only later.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.facts"), name)
