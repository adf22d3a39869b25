"""Letting jobs and pages go first."""

from contextlib import suppress

import psutil

_LOW = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


def give_way() -> None:
    """Lower this process's priority."""
    with suppress(psutil.AccessDenied):  # It is lower already.
        psutil.Process().nice(_LOW)
