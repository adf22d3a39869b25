"""Threads that tell the database that this process is alive, and that keep it writable."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from riskmill.tracking import health, presence
from riskmill.tracking.leases import Leases

log = logging.getLogger(__name__)


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def start(leases: Leases, role: str, names: Sequence[str]) -> None:
    """Announce the `names` from now on, and watch for a frozen writer."""
    beat = partial(presence.announce, leases.engine, names, role, leases.version, leases.seconds)
    in_background(beat, "The heartbeat", leases.seconds / 5)
    in_background(partial(health.wake_frozen_writer, leases.engine), "Watching the store's lock", 2)


def check_version(leases: Leases) -> None:
    """Raise if the service runs other code than this worker, whose jobs it therefore leaves alone."""
    theirs = presence.versions_alive(leases.engine, "sweeper")
    if theirs and leases.version not in theirs:
        raise RuntimeError(
            f"this worker has version {leases.version} and the service {', '.join(theirs)}, so it will claim nothing. "
            "Install the same version on both."
        )


def in_background(step: Callable[[], None], name: str, pause: float) -> None:
    threading.Thread(target=repeat, args=[step, name, pause], daemon=True).start()


def repeat(step: Callable[[], None], name: str, pause: float) -> NoReturn:
    """Take a step for ever, logging only the first of a series of failures."""
    failing = False
    while True:
        try:
            step()
            failing = False
        except Exception as error:
            if not failing:
                log.warning("%s failed and will be tried again: %s", name, str(error)[:300])
            failing = True
        time.sleep(1 if failing else pause)
