"""The kind of each target, and a variant's trial by that kind."""

from riskmill.core.data.targets import Grades, Target
from riskmill.core.evaluation.conformal import Trust
from riskmill.core.evaluation.grade_kind import GradeKind
from riskmill.core.evaluation.kind import PERHAPS_SEEN, UNSEEN, Trial
from riskmill.core.evaluation.number_kind import NumberKind
from riskmill.core.evaluation.odds import Odds
from riskmill.core.methods import Variant

AnyKind = NumberKind | GradeKind


def kind_of(target: Target, trust: Trust | None = None, odds: Odds | None = None) -> AnyKind:
    return GradeKind(target, trust, odds) if isinstance(target, Grades) else NumberKind(target, trust)


def rival_of(kind: AnyKind, variant: Variant) -> str | None:
    """Name the baseline to compare a variant with, unless it is that baseline."""
    return None if variant.method == kind.rival else kind.rival


def judged(variant: Variant) -> tuple[AnyKind, Trial | None]:
    """Calibrate a variant. If it was validated, also return how it did."""
    training, held_out = variant.training, variant.held_out
    if training.target is None:
        return kind_of(variant.target), None
    if held_out is None:
        return kind_of(training.target).unvalidated(variant), None
    kind, answers = kind_of(training.target).calibrated(variant)
    are_related = training.groups is not None and not training.ordered
    where = PERHAPS_SEEN if variant.given else UNSEEN
    clusters = held_out.folds if are_related else None
    trial = Trial(where, training.y, answers, held_out.baselines, rival_of(kind, variant), clusters)
    assert kind.trust
    kind.trust.has_learned = bool(kind.has_learned(trial))
    return kind, trial
