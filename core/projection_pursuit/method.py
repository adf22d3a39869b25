"""The `projection-pursuit` method, as the registry sees it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from riskmill.core.data.targets import Grades, numerals
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.projection_pursuit import curve, examples, indices
from riskmill.core.projection_pursuit.describe import describe
from riskmill.core.projection_pursuit.projector import Projector, Scaling
from riskmill.core.projection_pursuit.settings import Settings
from riskmill.core.result.messages import say

MOST_ROWS = 50_000
"""Weights are found on at most this many rows, drawn at random."""


def check(training: Training, settings: Settings) -> None:
    if not training.target and settings.index in ("joint", "std_corr"):
        raise InputError(
            say("The {index} index needs a target. Give one, or choose another index.", index=settings.index),
            "params.index",
        )
    training.require_directions()
    if len(training.y) < 2 or not any(each.low < each.high for each in training.encoder.indicators):
        raise InputError(say("The rows do not differ, so they cannot be ranked. Add rows or indicators."), "indicators")


def seconds(training: Training, settings: Settings) -> float:
    rows, width = min(len(training.y), MOST_ROWS), training.frame.shape[1]
    passes = rows * width * 3e-7
    systems = rows * width * min(rows, width) * 2e-9
    return 0.01 + passes + systems


def _weights(B: np.ndarray, scaled: np.ndarray, index: str, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    if index == "joint":
        return curve.fit_jointly(B, scaled, settings.shape)
    if index == "std_corr":
        return curve.along_target(B, scaled)
    if index == "equal":
        return np.full(B.shape[1], B.shape[1] ** -0.5)
    return indices.maximise(B, indices.named(index, settings.radius), _has_many_peaks(B, index), rng)


def _has_many_peaks(B: np.ndarray, index: str) -> bool:
    """Say whether the search needs more starts than equal weights."""
    if index in ("entropy", "friedman_tukey"):
        return True
    rows, width = B.shape
    if index == "entropy_share" or rows >= 5_000:
        return False
    # Indicators that oppose each other make peaks. A wide table has too many pairs to look at, and is taken to.
    return width > rows or bool((np.cov(B.T) < 0).any())


def _scale(training: Training, settings: Settings) -> tuple[float, float]:
    """Return the risk at the curve's foot and top.

    The paper's starts at 0, unless the targets are far off. By default only ranks do, as a number's 0 is arbitrary.
    """
    if not training.target:
        return (0, 1) if settings.output == "risk" else (1, settings.n_grades)
    low, high = training.y.min(), len(training.grades) if training.grades else training.y.max()
    from_zero = (training.grades or settings.preset == "paper") and 0 <= low <= high - low
    return (0 if from_zero else low), (high if high > low else max(low + 1, np.nextafter(low, np.inf)))


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    X, y = training.sample(MOST_ROWS, seeded(seed, 0))
    log = "none" if settings.preset == "paper" and settings.log == "auto" else settings.log
    scaling, index = Scaling.learn(training, X, y, log), settings.chosen_index(bool(training.target))
    floor, top = _scale(training, settings)

    def search() -> list[np.ndarray]:
        B, scaled, weights = scaling.apply(X), (y - floor) / (top - floor), np.zeros(X.shape[1])
        varies = np.ptp(B, axis=0) > 0
        if varies.any():
            weights[varies] = _weights(B[:, varies], scaled, index, settings, seeded(seed, 1))
        x = B @ weights
        relative = (x.min(), x.max()) if settings.preset == "paper" and np.ptp(x) else (0, weights.sum())
        return [weights, np.array(curve.fit_ends(x, scaled, settings.shape) if training.target else relative)]

    ((weights, (a, b)),) = yield Round([search], say("Searching for the weights"))
    target = training.target or Grades(name="risk", grades=numerals(settings.n_grades))
    model = Projector(
        indicators=[each.label for each in training.encoder.indicators],
        scaling=scaling,
        weights=weights,
        a=a,
        b=b,
        shape=settings.shape,
        floor=floor,
        top=top,
        grades=len(target.grades or ()),
    )
    return Fit(model, target, partial(describe, training, model, index, X, y))


def unused(training: Training, settings: Settings) -> Iterator[str]:
    if training.target:
        yield from ("output", "n_grades")
    if settings.index != "friedman_tukey":
        yield "radius"


METHOD = Method(
    name="projection-pursuit",
    title=say("Projection pursuit"),
    task=say("Rank risk without labels"),
    about=say(
        "Finds one weight for each indicator and maps their sum to a risk along an S-shaped curve. It needs only "
        "directions, and uses a target if there is one."
    ),
    source=say(
        "A published projection pursuit model with maximum entropy and an S-shaped risk function; its formulas are "
        "our reconstruction."
    ),
    settings=Settings,
    unused=unused,
    predictor=Projector,
    check=check,
    seconds=seconds,
    plan=plan,
    example=Example("Flood disasters", examples.floods, examples.JOB),
    needs_target=lambda settings: False,
    situations=("indicators", "outcomes"),
    suits=lambda training: training.frame.shape[1] <= 500,
)
