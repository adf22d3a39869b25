"""Compiling every kernel ahead of its first use."""

from riskmill.core import methods, plans
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.tables import read


def warm_up() -> None:
    """Run each method on its example. Numba keeps what it compiles on disk."""
    for method in methods.every():
        if method.example:
            table, job = read(method.example.make().to_csv(index=False).encode()), method.example.job
            for fields in [job, *({**job, "params": params} for params in method.example.other_params)]:
                spec = JobSpec(method=method.name, validation={"folds": 2 * method.validates_itself}, **fields)
                plans.run(Job(table, spec).plan())
