"""A Celery worker with its pool of processes."""

import socket
from functools import cache

from riskmill.core import methods
from riskmill.core.version import code_version
from riskmill.tracking import database
from riskmill.tracking.config import Config
from riskmill.tracking.leases import Leases
from riskmill.workers.broker import TASK, Broker
from riskmill.workers.worker import Worker


def main(config: Config, processes: int) -> None:
    """Work until stopped."""
    broker, version = Broker(config), code_version()
    methods.every()  # Loaded before the fork, so that the processes share it.

    @cache
    def worker() -> Worker:
        """Made on first use, after the fork: processes must not share a connection."""
        return Worker(Leases(database.connect(config.database), version, config.lease_seconds), broker.publish)

    @broker.app.task(name=TASK)
    def work(job_id: str) -> None:
        worker().work(job_id)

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
