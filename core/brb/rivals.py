"""The paper's OR rules as rivals of short ones. On few indicators they can say as much with as few rules."""

from collections.abc import Callable

import numpy as np

from riskmill.core.brb import or_search
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.settings import MOST_OR_RULES, Settings
from riskmill.core.data.training import Training
from riskmill.core.evaluation.metrics import advantage
from riskmill.core.plans import Plan, Round
from riskmill.core.result.messages import say

MOST_INDICATORS, FEWEST_ROWS = 3, 100
_CLEAR = 2.5

Errors = Callable[[int], np.ndarray]
"""Gives the squared errors of the best short base of up to so many rules, on the rows that were not seen."""


def may_enter(training: Training, trends: np.ndarray) -> bool:
    """OR rules name every indicator, put categories on a line, and hold a direction only by search."""
    is_small = training.frame.shape[1] <= MOST_INDICATORS and len(training.y) >= FEWEST_ROWS
    return (
        is_small and not trends.any() and all(each.ordered and not each.blank for each in training.encoder.indicators)
    )


def _settings(settings: Settings) -> Settings:
    share = 0.125 if isinstance(settings.effort, str) else 0.5
    counts = settings.n_rules if settings.n_rules == "auto" or np.max(settings.n_rules) <= MOST_OR_RULES else "auto"
    return Settings(connective="or", effort=share * settings.budget, n_rules=counts)


def seconds(training: Training, settings: Settings) -> float:
    return or_search.seconds(training, _settings(settings)) if training.frame.shape[1] <= MOST_INDICATORS else 0.0


def contest(
    training: Training, settings: Settings, seed: int, seen: np.ndarray, short_errors: Errors
) -> Plan[dict[int, tuple[RuleBase, float]]]:
    """Return by size the OR bases that clearly beat short rules on the rows not `seen`, and their errors' ratio."""
    assert training.target
    part, unseen = (
        training.take(np.flatnonzero(seen), same_encoding=True),
        training.take(np.flatnonzero(~seen), same_encoding=True),
    )
    found = yield from or_search.search(part, _settings(settings), seed, np.zeros(training.frame.shape[1], int))
    bases = {size: base for size, base in found.bases.items() if isinstance(base, RuleBase)}

    def ratio(base: RuleBase) -> float:
        inferred = base.infer(unseen.X)
        ranks = np.arange(1, len(base.utilities) + 1)
        own = ((inferred.beliefs @ ranks if training.grades else inferred.prediction) - unseen.y) ** 2
        short = short_errors(base.n_rules)
        return float(own.mean() / short.mean()) if advantage(own, short, None) > _CLEAR else 1.0

    (ratios,) = yield Round([lambda: list(map(ratio, bases.values()))], say("Comparing with OR rules"), 1)
    return {size: (base, own) for (size, base), own in zip(bases.items(), ratios, strict=True) if own < 1}
