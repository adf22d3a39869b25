"""Training when the rows contradict a direction.

Evidential reasoning ripples between reference values, so rules that name an indicator cannot be level in it unless
they are level in all. A grid therefore leaves such an indicator out, and a trend that nobody stated is let go.
"""

from collections.abc import Callable
from itertools import compress

import numpy as np

from riskmill.core.brb import epochs
from riskmill.core.brb.epochs import Trained
from riskmill.core.brb.found import Found
from riskmill.core.brb.rule_base import FullBase, RuleBase
from riskmill.core.brb.settings import Settings
from riskmill.core.data.training import Training
from riskmill.core.data.trends import MOST_ROWS, clear_trends
from riskmill.core.errors import InputError
from riskmill.core.plans import Plan, seeded, within
from riskmill.core.result.messages import listing, say, sentences

_KEPT_SHARE, _LEAST_LOSS = 0.8, 0.1
"""A base is flattened if it explains less than that share of what a free one does, and less by that much variance."""

Starts = Callable[[np.ndarray], list[FullBase]]
"""Gives the bases to train, without the marked indicators where they can be left out."""


def train(starts: Starts, training: Training, settings: Settings, seed: int) -> Plan[Found]:
    """Train with every stated or clear trend held. If that flattens the model, find the cause and train again."""
    indicators = training.encoder.indicators
    stated, is_read = (
        np.array([each.trend or 0 for each in indicators]),
        np.array([e.trend is None for e in indicators]),
    )
    X, y = training.sample(MOST_ROWS, seeded(0))
    X = training.encoder.fill(X)
    clear = clear_trends(X, y)
    trends, contradicted = np.where(is_read, clear, stated), stated * clear < 0

    def attempt(left_out: np.ndarray, held: np.ndarray, start: float, end: float) -> Plan[Trained]:
        return within(epochs.train(starts(left_out), held, training, settings, seed), start, end)

    best = yield from attempt(contradicted, trends, 0, 0.7)
    unsupported = np.zeros(len(trends), bool)
    if trends.any() and _is_flattened(best, np.ones(1)):
        free = yield from attempt(contradicted, 0 * trends, 0.7, 0.8)
        if _is_flattened(best, free.explained):
            falls = np.sum([_falls(base, X[:300], trends) for base in free.bases], axis=0)
            culprits = _worst(falls)
            unsupported = culprits & ~is_read & ~contradicted
            if (culprits & is_read).any() or (unsupported.any() and settings.rule_base is None):
                released = np.where(culprits & is_read, 0, trends)
                best = _better(best, (yield from attempt(contradicted | unsupported, released, 0.8, 0.9)))
            if _is_flattened(best, free.explained) and (best.trends != stated).any():
                best = _better(best, (yield from attempt(contradicted | unsupported, stated, 0.9, 1)))
            if _is_flattened(best, free.explained):
                unsupported |= _worst(falls * ~is_read) & ~contradicted
    if not best.holds:
        raise cannot_hold(training, stated)

    found = Found({base.n_rules: base for base in best.bases}, best.history, best.trends, trends - best.trends)
    found.notices = _notices(best.bases[0], contradicted, unsupported, found.dropped)
    return found


def cannot_hold(training: Training, trends: np.ndarray) -> InputError:
    names = listing(name for name, trend in zip(training.frame, trends, strict=True) if trend)
    return InputError(
        say(
            "These rules reverse the direction stated for {names}, and what is frozen keeps it so. Make the "
            "direction free, or let more of the rules be trained.",
            names=names,
        ),
        "directions",
    )


def _is_flattened(held: Trained, reachable: np.ndarray) -> bool:
    limit = np.minimum(_KEPT_SHARE * reachable, reachable - _LEAST_LOSS)
    return not held.holds or bool((held.explained < limit).any())


def _worst(falls: np.ndarray) -> np.ndarray:
    return falls > falls.max() / 2


def _better(first: Trained, second: Trained) -> Trained:
    return max(first, second, key=lambda own: (own.holds, own.explained.mean()))


def _falls(base: FullBase, X: np.ndarray, trends: np.ndarray) -> np.ndarray:
    """Return for each indicator how far a row's answer falls, on average, as it is swept along its trend."""
    falls = np.zeros(len(trends))
    for column in np.flatnonzero(trends):
        sweep = np.quantile(X[:, column], np.linspace(0, 1, 9))[:: trends[column]]
        answers = np.array([base.predict(np.where(np.arange(len(trends)) == column, value, X)) for value in sweep])
        falls[column] = (np.maximum.accumulate(answers) - answers).max(axis=0).mean()
    return falls


def _notices(base: FullBase, contradicted: np.ndarray, unsupported: np.ndarray, dropped: np.ndarray) -> list[str]:
    def names(marks: np.ndarray) -> str:
        return listing(compress(base.indicators, marks))

    notices, faults = list[str](), list[str]()
    if contradicted.any():
        faults.append(say("The rows contradict the direction stated for {names}.", names=names(contradicted)))
    if unsupported.any():
        faults.append(say("The rows do not bear out the direction stated for {names}.", names=names(unsupported)))
    if faults:
        kept = say("It is held all the same, which costs accuracy.")
        if isinstance(base, RuleBase) and (left_out := np.isnan(base.conditions()).all(axis=0)).any():
            kept = say("It is held, and the rules leave {names} out.", names=names(left_out))
        notices.append(sentences(*faults, kept, say("Check the direction, or make it free.")))
    if dropped.any():
        notices.append(say("The trend in {names} was left free, as holding it spoiled the fit.", names=names(dropped)))
    return notices
