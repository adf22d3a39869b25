"""Running a job in this process."""

from pathlib import Path

import pandas as pd

from riskmill.core import plans
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.tables import Reading, read


def job_for(method, table, reading=None, folds=0, **fields):
    """Prepare a job on a data frame, a path or CSV text."""
    text = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
    content = text.encode() if isinstance(text, str) else text.read_bytes()
    spec = JobSpec(**{"method": method, "validation": {"folds": folds}} | fields)
    return Job(read(content, Reading(**reading or {})), spec)


def run(method, table, **options):
    return plans.run(job_for(method, table, **options).plan(), threads=2)


def sheet(outcome, key):
    """Return a table of a job's result as a data frame."""
    found = next(each for each in outcome.result.tables if each.key == key)
    return pd.DataFrame(found.rows, columns=found.columns)


def case(name):
    """Return the path of one of the made-up tables."""
    return Path(__file__).with_name("cases") / f"{name}.csv"


ASSESSING = ["spa", "fuzzy", "cloud", "topsis", "grey"]
"""The methods that learn nothing from a target."""


def as_then(now, then):
    """Leave out what a stored set pair model has come to say besides: obstacle degrees, and two more flags."""
    added = r"(; )?([^;]+ is two or more grades worse|the confidence rule gives \w+)"
    kept = now.drop(columns=[name for name in now if name.startswith("obstacle of ")])
    flags = kept["flags"].fillna("").astype(str).str.replace(added, "", regex=True).str.removeprefix("; ")
    return kept.assign(flags=flags), then.assign(flags=then["flags"].fillna("").astype(str))
