"""Compiling every kernel ahead of its first use."""

from riskmill.core import methods, plans
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.tables import read


def warm_up() -> None:
    """Run each method on its example. Numba keeps what it compiles on disk."""
    for method in methods.every():
        if method.example:
            spec = JobSpec(method=method.name, validation={"folds": 2 * method.validates_itself}, **method.example.job)
            plans.run(Job(read(method.example.make().to_csv(index=False).encode()), spec).plan())
