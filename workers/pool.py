"""A Celery worker: one thread for each unit that it runs at a time, and a child process for each thread."""

import logging
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import LifoQueue

from celery import signals
from sqlalchemy.exc import DBAPIError

from riskmill.core import methods
from riskmill.core.jobs.version import code_version
from riskmill.tracking import database
from riskmill.tracking.config import Config
from riskmill.tracking.leases import Claim, Leases
from riskmill.workers import child, compiler, heartbeat, steps
from riskmill.workers.broker import TASK, Broker
from riskmill.workers.source import Source
from riskmill.workers.worker import Compute, Worker

Take = Callable[[Claim], tuple[steps.Step, float]]
_PUBLISHERS = 8

log = logging.getLogger(__name__)


def main(config: Config, processes: int, take: Take = steps.take) -> None:
    """Work until stopped. A stop gives the running units back at once. The children carry out claims by `take`."""
    child.preload([take.__module__, *methods.REGISTRY.values()])
    engine, broker = database.connect(config.database, for_worker=True), Broker(config)
    leases, source = Leases(engine, code_version(), config.lease_seconds), Source(engine)
    names, wake = [f"{heartbeat.process_name()}/{number}" for number in range(1, processes + 1)], _Waker(leases, broker)
    workers = [Worker(name, leases, _in_a_child(take, source), wake) for name in names]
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

    heartbeat.in_background(source.forget_the_old, "Forgetting files and rounds", 10)
    heartbeat.in_background(partial(heartbeat.check_version, leases), "Checking the version", 10)
    heartbeat.start(leases, "worker", names)
    compiler.start(leases)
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


def _in_a_child(take: Take, source: Source) -> Compute:
    own = child.Child()
    own.start()

    def compute(claim: Claim, watch: Callable[[], None]) -> tuple[steps.Step, float]:
        return own.call(take, claim, watch=watch, answer=source.answer)

    return compute


class _Waker:
    """Publishes a message for each idle worker that a job could use, without holding up the worker that asks."""

    def __init__(self, leases: Leases, broker: Broker) -> None:
        self._leases, self._broker, self._threads = leases, broker, ThreadPoolExecutor(_PUBLISHERS)

    def __call__(self, job_id: str, wanted: int) -> None:
        if wanted:
            self._threads.submit(self._wake, job_id, wanted)

    def _wake(self, job_id: str, wanted: int) -> None:
        """If this fails, the sweeper wakes them."""
        for _ in range(min(wanted, self._leases.turns.idle_workers())):
            self._threads.submit(self._broker.publish, job_id)
