"""A Celery worker: one thread for each unit that it runs at a time, and a child process for each thread."""

import logging
import os
import socket
from collections.abc import Callable
from queue import LifoQueue

from celery import signals
from sqlalchemy.exc import DBAPIError

from riskmill.core import methods
from riskmill.core.jobs.version import code_version
from riskmill.tracking import database
from riskmill.tracking.config import Config
from riskmill.tracking.leases import Claim, Leases
from riskmill.workers import child, heartbeat, steps
from riskmill.workers.broker import TASK, Broker
from riskmill.workers.worker import Compute, Worker

log = logging.getLogger(__name__)


def main(config: Config, processes: int) -> None:
    """Work until stopped. A stop gives the running units back at once."""
    child.preload([steps.__name__, *methods.REGISTRY.values()])
    broker = Broker(config)
    leases = Leases(database.connect(config.database), code_version(), config.lease_seconds)
    names = [f"{heartbeat.process_name()}/{number}" for number in range(1, processes + 1)]
    workers = [Worker(name, leases, _in_a_child(config), broker.publish) for name in names]
    idle: LifoQueue[Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    @broker.app.task(name=TASK)
    def work(job_id: str) -> None:
        worker = idle.get()
        try:
            worker.work(job_id)
        except DBAPIError as error:
            log.warning("job %s: the database is away; the sweeper will publish it again: %s", job_id, error.orig)
        finally:
            idle.put(worker)

    @signals.worker_shutting_down.connect
    def stop(**_: object) -> None:
        for worker in workers:
            worker.stopping.set()

    heartbeat.start(leases, "worker", names)
    node = broker.app.Worker(
        hostname=f"riskmill@{socket.gethostname()}",
        pool="threads",
        concurrency=processes,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    node.start()
    raise SystemExit(node.exitcode)


def _in_a_child(config: Config) -> Compute:
    own, location = child.Child(), config.database
    own.call(os.getpid)  # Started now, so that the first job need not wait for it.

    def compute(claim: Claim, watch: Callable[[], None]) -> tuple[steps.Step, float]:
        return own.call(steps.take, location, claim, watch=watch)

    return compute
