"""The sweeper: republishes overdue work, and feeds MLflow from the outbox."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from riskmill.core.version import code_version
from riskmill.tracking import database, outbox
from riskmill.tracking.config import Config
from riskmill.tracking.leases import Leases
from riskmill.tracking.mirror import Mirror
from riskmill.tracking.store import Store
from riskmill.workers.broker import Broker

QUIET_SECONDS = 2

log = logging.getLogger(__name__)


def sweep(leases: Leases, broker: Broker) -> None:
    """Publish quiet jobs again if there are fewer messages than waiting jobs. A mere backlog adds none."""
    for job_id in leases.restart_other_versions():
        log.info("job %s: starting again under version %s", job_id, leases.version)
    waiting = leases.waiting(QUIET_SECONDS)
    quiet = [job_id for job_id, is_quiet in waiting.items() if is_quiet]
    if quiet:
        for job_id in quiet[: max(0, len(waiting) - broker.length())]:
            leases.touch(job_id)
            broker.publish(job_id)


def main(config: Config) -> NoReturn:
    """Sweep until stopped. MLflow has a thread of its own, so that it can delay nothing."""
    engine = database.connect(config.database)
    database.migrate(engine)
    leases = Leases(engine, code_version(), config.lease_seconds)
    if config.mlflow_url:
        threading.Thread(target=_mirror, args=[config, Store(engine)], daemon=True).start()
    _repeat(partial(sweep, leases, Broker(config)), "The sweep", 1)


def _mirror(config: Config, store: Store) -> NoReturn:
    # MLflow's client cannot use a Unix socket, so it then takes the users' way in.
    direct = config.mlflow_url and not config.mlflow_url.startswith("unix:")
    url, token = (config.mlflow_url, None) if direct else (config.local_address, config.known_token())
    mirror = Mirror(store, f"{url}/mlflow", token)

    def drain() -> None:
        if outbox.any_due(store.engine):
            send = partial(mirror.send, experiment_id=mirror.experiment())
            while outbox.deliver_next(store.engine, send):
                pass

    _repeat(drain, "Sending to MLflow", 0.25)


def _repeat(step: Callable[[], None], name: str, pause: float) -> NoReturn:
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
