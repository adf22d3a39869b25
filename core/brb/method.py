"""The `brb` method, as the registry sees it."""

from functools import partial

import numpy as np

from riskmill.core.brb import examples, front, islands, paper
from riskmill.core.brb.describe import describe
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.settings import Settings
from riskmill.core.encoding import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.plans import Plan


def check(training: Training, settings: Settings) -> None:
    """Refuse settings that do not suit the rows."""
    for name in settings.bounds:
        if name not in training.frame:
            raise unknown("indicator", name, training.frame, "params.bounds")
    counts = settings.rule_counts(*training.frame.shape)
    if settings.population < len(counts):
        raise InputError(
            f"A population of {settings.population} cannot cover {len(counts)} rule counts. Raise it.",
            "params.population",
        )


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of one fit."""
    return (paper if settings.preset == "paper" else islands).seconds(training, settings)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    """Search for the best base of each size, and choose the elbow of their front."""
    found = yield from (paper if settings.preset == "paper" else islands).search(training, settings, seed)
    X = training.X
    errors = {size: float(np.mean((base.predict(X) - training.y) ** 2)) for size, base in found.bases.items()}
    return Fit(found.bases[front.elbow(errors)], partial(describe, training, found, errors), found.bases)


METHOD = Method(
    name="brb",
    title="Belief rule base",
    settings=Settings,
    predictor=RuleBase,
    check=check,
    seconds=seconds,
    plan=plan,
    examples={"pipeline": Example("Pipeline leaks (synthetic)", examples.pipeline)},
    size_name="n_rules",
)
