"""The processes of the scaling benchmark: a worker whose units sleep, a bare Celery worker, and a slow network."""

import asyncio
import os
import pickle
import sys
import time
from functools import cache
from pathlib import Path

from celery import Celery

from riskmill.tracking.config import Config
from riskmill.workers import pool
from riskmill.workers.source import ThroughParent
from riskmill.workers.steps import Steps

RECORDED = pickle.loads(Path(os.environ["RECORDING"]).read_bytes())["units"] if "RECORDING" in os.environ else {}
"""Each unit's length and output, by its place."""

SLEEPING = "recorded, times "
"""How the name of a job whose units sleep begins. It ends with the factor of their lengths."""


def place_of(claim):
    return claim.branch, claim.round, claim.position


class Sleeping(Steps):
    """Only the units of a job that is so named sleep. Reading the table and all planning are real."""

    def __init__(self):
        super().__init__(ThroughParent())
        self.name_of = cache(lambda job_id: self.source.job(job_id).name)

    def run_unit(self, claim, current):
        name = self.name_of(claim.job_id) or ""
        if not name.startswith(SLEEPING):
            return self.really_run(claim, current)
        seconds, output = RECORDED[place_of(claim)]
        time.sleep(int(name.removeprefix(SLEEPING)) * seconds)
        return output

    def really_run(self, claim, current):
        """Add the unit's CPU time to the file that UNIT_LOG names."""
        started = time.process_time()
        output = super().run_unit(claim, current)
        with Path(os.environ.get("UNIT_LOG", os.devnull)).open("a") as log:
            print(time.process_time() - started, file=log)
        return output


@cache
def _steps():
    return Sleeping()


def take(claim):
    return _steps().take(claim)


def bare_celery(url):
    app = Celery("bare", broker=url, backend=url, set_as_current=False)
    app.conf.update(task_acks_late=True, worker_prefetch_multiplier=1, broker_connection_retry_on_startup=True)

    @app.task(name="sleep", shared=False)
    def sleep(seconds):
        time.sleep(seconds)

    return app


async def delaying(host, one_way, *ports):
    """Pass each port's traffic on to the one after it, late."""
    loop = asyncio.get_running_loop()

    async def carry(reader, writer):
        due = 0
        while chunk := await reader.read(2**20):
            due = max(loop.time() + one_way, due + 1e-6)
            loop.call_at(due, writer.write, chunk)
        loop.call_at(max(loop.time(), due) + one_way, writer.close)

    for own, onward in zip(ports[::2], ports[1::2], strict=True):

        async def serve(reader, writer, onward=onward):
            far_reader, far_writer = await asyncio.open_connection(host, onward)
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer), return_exceptions=True)

        await asyncio.start_server(serve, host, own)
    await asyncio.Future()


def main(role, *arguments):
    if role == "worker":
        pool.main(Config(), int(arguments[0]), take)
    elif role == "celery":
        options = {"without_gossip": True, "without_heartbeat": True, "without_mingle": True, "quiet": True}
        app = bare_celery(Config().broker_url.get_secret_value())
        app.Worker(hostname=f"bare@{os.getpid()}", pool="threads", concurrency=int(arguments[0]), **options).start()
    else:
        asyncio.run(delaying(arguments[0], float(arguments[1]), *map(int, arguments[2:])))


if __name__ == "__main__":
    import stand_ins  # The children find `take` by its module's name.

    stand_ins.main(*sys.argv[1:])
