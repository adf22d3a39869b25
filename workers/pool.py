"""A Celery worker with its pool of processes."""

import logging
import socket
from functools import cache

from celery import signals
from sqlalchemy.exc import DBAPIError

from riskmill.core import methods
from riskmill.core.version import code_version
from riskmill.tracking import database
from riskmill.tracking.config import Config
from riskmill.tracking.leases import Leases
from riskmill.workers.broker import TASK, Broker
from riskmill.workers.worker import Worker

log = logging.getLogger(__name__)


def main(config: Config, processes: int) -> None:
    """Work until stopped."""
    broker, version = Broker(config), code_version()
    methods.every()  # Loaded before the fork, so that the processes share it.

    @cache
    def worker() -> Worker:
        """Made after the fork: processes must not share a connection."""
        made = Worker(Leases(database.connect(config.database), version, config.lease_seconds), broker.publish)
        made.heartbeat.start()
        return made

    @signals.worker_process_init.connect
    def begin(**_: object) -> None:
        worker()

    @broker.app.task(name=TASK)
    def work(job_id: str) -> None:
        try:
            worker().work(job_id)
        except DBAPIError as error:
            log.warning("job %s: the database is away; the sweeper will publish it again: %s", job_id, error.orig)

    # On files, a pool would reserve messages that an urgent one could then not overtake.
    pool = "solo" if processes == 1 and not config.broker_url else "prefork"
    node = broker.app.Worker(
        hostname=f"riskmill@{socket.gethostname()}",
        pool=pool,
        concurrency=processes,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    node.start()
    raise SystemExit(node.exitcode)
