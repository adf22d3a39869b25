"""Compiling the kernels beside a worker that has just been installed, so that no job has to."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from riskmill.core.jobs import warm_up
from riskmill.tracking import presence
from riskmill.tracking.leases import Leases
from riskmill.tracking.priority import give_way
from riskmill.workers import child, heartbeat

_ALIVE_SECONDS = 3

log = logging.getLogger(__name__)


def start(leases: Leases) -> None:
    if warm_up.is_needed():
        threading.Thread(target=_compile, args=[leases], daemon=True).start()


def _compile(leases: Leases) -> None:
    names, announced = [f"{heartbeat.process_name()}/compiler"], 0.0

    def announce() -> None:
        nonlocal announced
        if time.monotonic() - announced > _ALIVE_SECONDS / 3:
            announced = time.monotonic()
            with suppress(DBAPIError):
                presence.announce(leases.engine, names, presence.COMPILER, leases.version, _ALIVE_SECONDS)

    log.info("Compiling the numerical code in the background.")
    own = child.Child()
    with suppress(child.ChildLost):
        own.call(give_way)
        own.call(warm_up.warm_up, watch=announce)
        log.info("The numerical code is compiled.")
    own.stop()
