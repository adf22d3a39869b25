"""Who is alive, and what they are doing."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import BaseModel, Field

from riskmill.tracking.database import insert
from riskmill.tracking.schema import Now, State, jobs, outbox, processes, units
from riskmill.tracking.turns import is_ready, is_running

COMPILER = "compiler"
_ALIVE = processes.c.alive_until > Now()


class Process(BaseModel):
    """A worker process, a sweeper, or the compiler that runs once after an installation."""

    name: str = Field(description="Its host and process id, and for a worker its number there.")
    role: str
    version: str
    job: str | None = Field(description="The job whose unit it runs.")


class Overview(BaseModel):
    """The state of the cluster."""

    processes: list[Process]
    units_waiting: int = Field(description="The depth of the queue: units that are ready and not yet claimed.")
    jobs: dict[State, int]
    mlflow_backlog: int = Field(description="Jobs whose latest state has not reached MLflow.")


def announce(engine: sa.Engine, names: Sequence[str], role: str, version: str, seconds: float) -> None:
    """Say that processes will be alive for `seconds` more."""
    fresh = {"role": role, "version": version, "alive_until": Now() + seconds}
    with engine.begin() as connection:
        statement = insert(connection, processes).values([{"name": name, **fresh} for name in names])
        connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=fresh))


def forget_the_dead(engine: sa.Engine) -> None:
    with engine.begin() as connection:
        connection.execute(processes.delete().where(processes.c.alive_until < Now() - 3_600))


def count_alive(engine: sa.Engine, role: str = "worker", host: str = "") -> int:
    """Count the live processes of a role, on one host if it is given."""
    wanted = _ALIVE, processes.c.role == role, processes.c.name.startswith(host and f"{host}:", autoescape=True)
    with engine.connect() as connection:
        return connection.execute(sa.select(sa.func.count()).where(*wanted)).scalar_one()


def versions_alive(engine: sa.Engine, role: str) -> set[str]:
    with engine.connect() as connection:
        return set(connection.scalars(sa.select(processes.c.version).where(_ALIVE, processes.c.role == role)))


def overview(engine: sa.Engine) -> Overview:
    with engine.connect() as connection:
        running = dict(connection.execute(sa.select(units.c.worker, units.c.job_id).where(is_running(units))).all())
        alive = connection.execute(processes.select().where(_ALIVE).order_by(processes.c.name))
        by_state = connection.execute(sa.select(jobs.c.state, sa.func.count()).group_by(jobs.c.state))
        return Overview(
            processes=[Process(name=p.name, role=p.role, version=p.version, job=running.get(p.name)) for p in alive],
            units_waiting=connection.execute(sa.select(sa.func.count()).where(is_ready(units))).scalar_one(),
            jobs=dict.fromkeys(State, 0) | dict(by_state.all()),
            mlflow_backlog=connection.execute(sa.select(sa.func.count()).select_from(outbox)).scalar_one(),
        )
