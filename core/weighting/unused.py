"""Which settings of an indicator system have no say, for the methods that take one."""

from collections.abc import Iterator

from riskmill.core.data.training import Training
from riskmill.core.weighting.settings import Weighing


def unused_in_system(training: Training, settings: Weighing) -> Iterator[str]:
    """Name the settings of the weightings and of the rules that were not chosen."""
    if settings.judgements is None:
        yield from ("triangle", "experts", "expert_weights", "combine", "priorities", "random_index")
    if settings.weights != "combined":
        yield from ("objective", "subjective", "combination", "subjective_share")
    if (settings.objective if settings.weights == "combined" else settings.weights) != "entropy":
        yield "entropy"
    if settings.has_boundaries:
        yield "n_grades"
    if settings.rule in ("maximum", "worst") or (settings.rule == "auto" and settings.preset == "paper"):
        yield "confidence"
