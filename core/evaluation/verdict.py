"""The sentence that says whether a model has learned anything."""

from riskmill.core.data.training import Training
from riskmill.core.evaluation import metrics
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.methods import HeldOut
from riskmill.core.result.messages import say

CLEAR_ADVANTAGE = 2
"""The standard errors by which a model must beat the mean."""
SMALLEST_GAIN, ABOUT_EQUAL = 0.01, 0.07


def verdict(held_out: HeldOut, training: Training) -> str:
    """Compare a variant's held-out answers with those of the mean and of a straight line."""
    assert training.target
    kind, y = kind_of(training.target), training.y
    errors, naive_errors = kind.errors(held_out.answers, y), kind.errors(held_out.naive, y)
    own, naive, ridge = map(metrics.rmse, (errors, naive_errors, kind.errors(held_out.ridge, y)))
    related = training.groups is not None and not training.ordered
    advantage = metrics.advantage(errors, naive_errors, held_out.folds if related else None)
    spread = float(training.target.on_scale(y).std())
    if own >= spread:  # R² is not above 0. On blocks, the other folds' mean can be a far worse guess than this.
        naive = min(naive, spread)
    if advantage < CLEAR_ADVANTAGE or own > (1 - SMALLEST_GAIN) * naive:
        return say(
            "Nothing was learned that can be relied on: its error on unseen rows (RMSE {own:.3g}) is not clearly "
            "below that of always predicting the mean ({naive:.3g}).",
            own=own,
            naive=naive,
        )
    return say(
        "The model has learned something: its error on unseen rows (RMSE {own:.3g}) is {gain:.0%} below that of "
        "always predicting the mean, and {against} that of a straight-line fit ({ridge:.3g}){record}.",
        own=own,
        gain=1 - own / naive,
        against=_against(own, ridge),
        ridge=ridge,
        record=kind.record(kind.metrics(held_out.answers, y)),
    )


def _against(own: float, rival: float) -> str:
    if own < (1 - ABOUT_EQUAL) * rival:
        return say("below")
    return say("above") if own > (1 + ABOUT_EQUAL) * rival else say("about")
