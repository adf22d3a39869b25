"""Compiling every kernel ahead of its first use."""

from importlib.metadata import version
from pathlib import Path

from riskmill.core import methods, plans
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.jobs.version import code_version
from riskmill.core.numerics.compiled import cache_folder
from riskmill.core.tables import read


def is_needed() -> bool:
    """Say whether warming up would spare later jobs any time."""
    stamp = _stamp()
    return stamp is not None and not stamp.exists()


def warm_up() -> None:
    """Run each method on its example. Numba keeps what it compiles on disk."""
    for method in methods.every():
        if method.example:
            table, job = read(method.example.make().to_csv(index=False).encode()), method.example.job
            for fields in [job, *({**job, "params": params} for params in method.example.other_params)]:
                spec = JobSpec(method=method.name, validation={"folds": 2 * method.validates_itself}, **fields)
                plans.run(Job(table, spec).plan())
    if stamp := _stamp():
        stamp.touch()


def _stamp() -> Path | None:
    folder = cache_folder()
    return folder and folder / f"compiled-{code_version()}-numba-{version('numba')}"
