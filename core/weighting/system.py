"""From settings and a table to an indicator system: the grades, and each indicator's boundaries and weight."""

from dataclasses import dataclass

import numpy as np

from riskmill.core.data.targets import numerals
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.result.messages import listing, say
from riskmill.core.weighting import hierarchy
from riskmill.core.weighting.boundaries import equal_parts, given_boundaries
from riskmill.core.weighting.entropy import entropy_weights
from riskmill.core.weighting.settings import PAPER_BOUNDARIES, Grading


@dataclass(frozen=True)
class System:
    """Indicators with their boundaries and weights, and where those came from.

    Attributes
    ----------
    boundaries
        For each indicator, the ends of the `grades` from the safest to the riskiest.
    weights
        They sum to 1.
    relative
        Whether the boundaries were cut from the table's own ranges.
    weighting
        A message that names the source of the weights.
    nodes
        The comparisons, if that source is AHP.
    """

    indicators: list[str]
    grades: list[str]
    boundaries: list[list[float]]
    weights: np.ndarray
    relative: bool
    weighting: str
    nodes: list[hierarchy.Node]


def system_for(training: Training, settings: Grading, n_grades: int = 5) -> System:
    """Settle the boundaries and weights, raising `InputError` for settings that do not fit the table."""
    indicators = training.encoder.indicators
    for each in indicators:
        if each.categories and not each.ordered:
            raise InputError(
                say("The categories of '{name}' have no order. Give it, or leave the column out.", name=each.name),
                "indicators",
            )
    given = settings.boundaries or ({"*": PAPER_BOUNDARIES} if settings.preset == "paper" else {})
    if given:
        boundaries = given_boundaries(training, given)
    else:
        boundaries = equal_parts(training, len(training.grades or ()) or n_grades)
    count = len(boundaries[0]) - 1
    grades = training.grades or settings.grade_names or numerals(count)
    if len(grades) != count:
        raise InputError(
            say(
                "The boundaries make {count} grades, but there are {named}: {names}.",
                count=count,
                named=len(grades),
                names=listing(grades),
            ),
            "params.boundaries",
        )
    weighting, weights, nodes = _weights(training, settings, np.sign([ends[-1] - ends[0] for ends in boundaries]))
    if not weights.sum() > 0:
        raise InputError(say("At least one weight must be above 0."), "params.weights")
    return System(
        indicators=[each.label for each in indicators],
        grades=grades,
        boundaries=boundaries,
        weights=weights / weights.sum(),
        relative=not given,
        weighting=weighting,
        nodes=nodes,
    )


def _weights(training: Training, settings: Grading, signs: np.ndarray) -> tuple[str, np.ndarray, list[hierarchy.Node]]:
    names, given = list(training.frame), settings.weights
    if settings.judgements is not None:
        options = {"expert_weights": settings.expert_weights, "method": settings.priorities}
        more = settings.model_dump(include={"combine", "random_index", "triangle"})
        return say("AHP"), *hierarchy.weigh(settings.judgements, names, settings.experts, **options, **more)
    if given == "entropy":
        return say("entropy"), entropy_weights(training.encoder.fill(training.X) * signs), []
    if isinstance(given, str):
        return say("equal"), np.ones(len(names)), []
    if isinstance(given, dict):
        for name in given.keys() - set(names):
            raise unknown(say("indicator"), name, names, "params.weights")
        if absent := [name for name in names if name not in given]:
            raise InputError(
                say("There is no weight for {names}. Give one, or 0.", names=listing(absent)), "params.weights"
            )
        given = [given[name] for name in names]
    if len(given) != len(names):
        raise InputError(
            say(
                "There are {weights} weights for the {count} indicators {names}.",
                weights=len(given),
                count=len(names),
                names=listing(names),
            ),
            "params.weights",
        )
    return say("given"), np.array(given), []
