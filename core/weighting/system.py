"""From settings and a table to a grader: each indicator's boundaries and weight."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from riskmill.core.data.targets import numerals
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.numerics.magnitudes import near_one
from riskmill.core.result.messages import listing
from riskmill.core.spa.grader import Grader
from riskmill.core.spa.settings import PAPER_BOUNDARIES, Grading
from riskmill.core.weighting import hierarchy


@dataclass(frozen=True)
class Scheme:
    """A grader, and where its boundaries and weights came from."""

    grader: Grader
    relative: bool
    weighting: str
    nodes: list[hierarchy.Node]


def scheme_for(training: Training, settings: Grading, n_grades: int = 5) -> Scheme:
    """Build the grader, raising `InputError` for settings or scores that do not fit."""
    indicators, X = training.encoder.indicators, training.X
    for each in indicators:
        if each.categories and not each.ordered:
            raise InputError(
                f"The categories of '{each.name}' have no order. Give it, or leave the column out.", "indicators"
            )
    given = settings.boundaries or ({"*": PAPER_BOUNDARIES} if settings.preset == "paper" else {})
    boundaries = (
        _given_boundaries(training, given) if given else _equal_parts(training, len(training.grades or ()) or n_grades)
    )
    count = len(boundaries[0]) - 1
    names = training.grades or settings.grade_names or numerals(count)
    if len(names) != count:
        raise InputError(
            f"The boundaries make {count} grades, but there are {len(names)}: {listing(names)}.", "params.boundaries"
        )
    weighting, weights, nodes = _weights(training, settings, np.sign([ends[-1] - ends[0] for ends in boundaries]))
    if not weights.sum() > 0:
        raise InputError("At least one weight must be above 0.", "params.weights")
    grader = Grader(
        indicators=[each.label for each in indicators],
        boundaries=boundaries,
        weights=weights / weights.sum(),
        grades=names,
        **settings.model_dump(include={"rule", "confidence", "ties"}),
        clip=settings.clip or not given,
    )
    if not grader.clip and (beyond := grader.beyond(X)).any():
        row, column = np.argwhere(beyond)[0]
        raise grader.refusal(column, X[row, column], f"Row {training.frame.index[row]}")
    return Scheme(grader, not given, weighting, nodes)


def _given_boundaries(training: Training, given: dict[str, list[float]]) -> list[list[float]]:
    """Return each indicator's boundaries, turned round where its stated direction asks for that."""
    names = list(training.frame)
    for name in given.keys() - {"*", *names, *(f"#{position}" for position in range(len(names)))}:
        raise unknown("indicator", name, names, "params.boundaries")
    boundaries = []
    for position, each in enumerate(training.encoder.indicators):
        ends = given.get(each.name) or given.get(f"#{position}") or given.get("*")
        if ends is None:
            raise InputError(
                f"'{each.name}' has no boundaries. Give them, or one list for all (*).", "params.boundaries"
            )
        if each.categories and each.name not in given:  # A graded indicator spans the whole scale.
            ends = np.linspace(-0.5, len(each.categories) - 0.5, len(ends)).tolist()
        boundaries.append(ends[::-1] if (each.trend or 0) * (ends[-1] - ends[0]) < 0 else ends)
    return boundaries


def _equal_parts(training: Training, grades: int) -> list[list[float]]:
    """Cut each range into equal parts. High is risky unless a direction, or the target, says otherwise."""
    boundaries = []
    for each, values in zip(training.encoder.indicators, training.encoder.fill(training.X).T, strict=True):
        margin = 0 if each.high > each.low else max(1, abs(each.low))
        ends = np.linspace(each.low - margin, each.high + margin, grades + 1).tolist()
        trend = each.trend or (near_one(values) @ (training.y - training.y.mean()) if training.target else 1)
        boundaries.append(ends[::-1] if trend < 0 else ends)
    return boundaries


def _weights(training: Training, settings: Grading, signs: np.ndarray) -> tuple[str, np.ndarray, list[hierarchy.Node]]:
    names, given = list(training.frame), settings.weights
    if settings.judgements is not None:
        options = {"expert_weights": settings.expert_weights, "method": settings.priorities}
        more = settings.model_dump(include={"combine", "random_index", "triangle"})
        return "AHP", *hierarchy.weigh(settings.judgements, names, settings.experts, **options, **more)
    if given == "entropy":
        return "entropy", entropy_weights(training.encoder.fill(training.X) * signs), []
    if isinstance(given, str):
        return "equal", np.ones(len(names)), []
    if isinstance(given, dict):
        for name in given.keys() - set(names):
            raise unknown("indicator", name, names, "params.weights")
        if absent := [name for name in names if name not in given]:
            raise InputError(f"There is no weight for {listing(absent)}. Give one, or 0.", "params.weights")
        given = [given[name] for name in names]
    if len(given) != len(names):
        raise InputError(
            f"There are {len(given)} weights for the {len(names)} indicators {listing(names)}.", "params.weights"
        )
    return "given", np.array(given), []


def entropy_weights(X: np.ndarray) -> np.ndarray:
    """Weigh columns by how unevenly their min-max scaled values are spread over the rows."""
    shifted = X - X.min(axis=0)
    varies = shifted.any(axis=0)
    if not varies.any():
        raise InputError("Entropy weights need rows that differ. Use more rows or other weights.", "params.weights")
    entropy = entr(shifted / np.where(varies, shifted.sum(axis=0), 1)).sum(axis=0) / np.log(len(X))
    return np.where(varies, 1 - entropy, 0)
