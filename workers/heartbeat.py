"""A thread that tells the database that this process is alive, and keeps its lease."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from riskmill.tracking import presence
from riskmill.tracking.leases import Claim, Leases

log = logging.getLogger(__name__)


class Heartbeat:
    """Set `claim` while a unit runs. The numerical kernels release the GIL, so the beat goes on meanwhile."""

    def __init__(self, leases: Leases, role: str) -> None:
        self.leases, self.role, self.name = leases, role, f"{socket.gethostname()}:{os.getpid()}"
        self.claim: Claim | None = None

    def start(self) -> None:
        arguments = [self.beat, "The heartbeat", self.leases.seconds / 5]
        threading.Thread(target=repeat, args=arguments, daemon=True).start()

    def beat(self) -> None:
        if claim := self.claim:
            self.leases.renew(claim)
        presence.announce(self.leases.engine, self.name, self.role, self.leases.version, self.leases.seconds)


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
