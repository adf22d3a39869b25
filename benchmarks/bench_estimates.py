"""A job's estimated time and memory, against what it takes with default settings.

`SHAPES="300x8 100x2000"`, `METHODS="brb spa"` and `FOLDS=2` in the environment choose what is run.
"""

import multiprocessing
import os
import resource

import numpy as np
import pandas as pd
from timing import header, row, timed

from riskmill.core import InputError, methods, plans
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.jobs.warm_up import warm_up
from riskmill.core.tables import read

# The target is the 20,000th column of the widest table that can be read.
SHAPES = "300x8 3000x50 100000x12 1000000x12 100x2000 100x19999"


def table_of(rows, width):
    """Return a table whose target is a noisy, bent function of its first four indicators."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, width))
    y = X[:, 0] + np.tanh(2 * X[:, 1]) + 0.5 * X[:, 2] * X[:, 3] + rng.normal(0, 0.3, rows)
    return read(pd.DataFrame(X).add_prefix("x").assign(y=y).round(4).to_csv(index=False).encode())


def admit(table, method):
    """Do what the service does before it queues a job."""
    validation = {"folds": os.environ.get("FOLDS", 5)}
    target = None if methods.find(method).takes_votes and method != "compare" else "y"
    job = Job(table, JobSpec(method=method, target=target, validation=validation))
    job.provenance()
    return job.spec, job.seconds, job.megabytes


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def measure(table, shape, method):
    before = peak_megabytes()
    try:
        admission, (spec, seconds, megabytes) = timed(lambda: admit(table, method))
    except InputError:
        return
    taken, _ = timed(lambda: plans.run(Job(table, spec).plan()).files())
    row(shape, method, admission, seconds, taken, taken / seconds, round(megabytes), round(peak_megabytes() - before))


def main():
    warm_up()
    header("table", "method", "CPU s to admit", "CPU s estimated", "taken", "ratio", "MB estimated", "taken")
    for shape in os.environ.get("SHAPES", SHAPES).split():
        table = table_of(*map(int, shape.split("x")))
        for method in os.environ.get("METHODS", "").split() or methods.REGISTRY:
            # A process for each job, because its peak of memory cannot be reset.
            process = multiprocessing.get_context("fork").Process(target=measure, args=(table, shape, method))
            process.start()
            process.join()
