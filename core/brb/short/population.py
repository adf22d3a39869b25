"""A population of rules. Each individual is one rule, and their effects are fitted together by penalised likelihood."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.linalg import lapack

from riskmill.core.brb.short.genes import Grid, Rule, allowed_sign
from riskmill.core.brb.short.goals import Goal

_STEP_SIZES = (1, 0.5, 0.2, 0.05, 0)
_TIED = 1e-7
"""Of rules that differ by less, the first is taken, so that rounding does not choose."""

_CAUTION = 1.5
"""The evidence takes the rules as given. They were picked for fitting well, so the penalty is raised by this."""


class Population:
    """Holds the normal equations of its rules, so that one can be admitted or culled without fitting again.

    A rule's effect is penalised by `penalty` times its `price`, and has the sign that the `trends` demand. Each
    condition past its first must make it gain more by the share `brevity`.
    """

    _means: np.ndarray
    _centred_matches: np.ndarray
    _gram: np.ndarray
    _whitener: np.ndarray
    """The inverse of the Cholesky factor of the penalised `_gram`."""

    def __init__(
        self, grid: Grid, goal: Goal, trends: np.ndarray, penalty: float, price: Callable[[Rule], float], brevity: float
    ) -> None:
        self.grid, self.goal, self.trends, self.penalty, self.price = grid, goal, trends, penalty, price
        self.brevity = brevity
        self.settle([], np.zeros(0), goal.start())

    def __len__(self) -> int:
        return len(self.rules)

    def settle(self, rules: Sequence[Rule], effects: np.ndarray, intercepts: np.ndarray) -> None:
        """Start from these rules, of which those that break a trend die at once."""
        signs = [allowed_sign(rule, self.trends) for rule in rules]
        fit = [sign is not None and sign * effect >= 0 for sign, effect in zip(signs, effects, strict=True)]
        self.rules = [rule for rule, is_fit in zip(rules, fit, strict=True) if is_fit]
        self.effects, self.intercepts = effects[fit], intercepts
        self._matches = self.grid.matches(self.rules)
        self._prices, self._signs = self._traits(self.rules)
        self.scores = self.effects @ self._matches
        self._linearise()

    def state(self) -> dict[str, Any]:
        return {"rules": list(self.rules), "effects": self.effects, "intercepts": self.intercepts}

    @property
    def strengths(self) -> np.ndarray:
        """How much each rule moves the scores."""
        return np.abs(self.effects) * np.sqrt(self._gram.diagonal())

    def admit(self, candidates: Sequence[Rule], count: int) -> None:
        """Take in the `count` candidates that add most, each beside the population and those taken before it."""
        living = set(self.rules)
        rules = [
            each
            for each in dict.fromkeys(candidates)
            if each not in living and allowed_sign(each, self.trends) is not None
        ]
        if not rules:
            return
        matches, (prices, signs) = self.grid.matches(rules), self._traits(rules)
        means, centred = self._centred(matches)
        across = self._centred_matches @ centred.T
        explained = self._whitener @ across
        sizes = np.einsum("ij,ij->i", centred, centred) + self.penalty * prices - (explained**2).sum(axis=0)
        pulls = matches @ self.pull - means * self.pull.sum()
        chosen = _best_in_turn(centred, explained, pulls, sizes, signs, self._burdens(rules), count)

        self.rules += [rules[each] for each in chosen]
        self.effects = np.append(self.effects, np.zeros(len(chosen)))
        self._prices, self._signs = np.append(self._prices, prices[chosen]), np.append(self._signs, signs[chosen])
        self._matches, self._means = np.vstack([self._matches, matches[chosen]]), np.append(self._means, means[chosen])
        self._centred_matches = np.vstack([self._centred_matches, centred[chosen]])
        across = across[:, chosen]
        self._gram = np.block([[self._gram, across], [across.T, centred[chosen] @ centred[chosen].T]])
        self._factor()
        # The first rules of grades move the scores far, and one step does not get there.
        self.fit(steps=1 if self.goal.is_linear or len(self) >= 12 else 2)

    def cull_to(self, size: int) -> None:
        """Remove the rules that the others can best make up for. Grades are fitted anew after each third."""
        while len(self) > size:
            self._cull(min(len(self) - size, max(1, len(self) // 3)))
            self.fit(steps=int(not self.goal.is_linear))

    def fit(self, steps: int = 1) -> None:
        """Take Newton steps, and then remove any rule that has turned against a trend or repeats another."""
        for _ in range(steps):
            self._step()
        while (self._signs * self.effects < 0).any() or self._repeats().any():
            self._cull(0)

    def tune_penalty(self) -> None:
        """Move the penalty halfway to the one that the evidence prefers (MacKay 1992)."""
        freedom = len(self) - self.penalty * self._prices @ (self._whitener**2).sum(axis=0)
        noise = self.pull @ self.pull / max(len(self.pull) - freedom - 1, 1) if self.goal.is_linear else 1
        preferred = _CAUTION * max(freedom, 0) * noise / (self._prices @ self.effects**2 + 1e-9)
        self.penalty = float(np.clip(np.sqrt(self.penalty * preferred), 1e-3, 100))
        self._factor()
        self.fit()

    def _traits(self, rules: Sequence[Rule]) -> tuple[np.ndarray, np.ndarray]:
        signs = [allowed_sign(rule, self.trends) for rule in rules]
        return np.array(list(map(self.price, rules)), float), np.array(signs, float)

    def _repeats(self) -> np.ndarray:
        """Mark the commoner of each two rules that are a lone condition and its opposite, as they say the same."""
        lone = {rule[0]: number for number, rule in enumerate(self.rules) if len(rule) == 1}
        repeats = np.zeros(len(self), bool)
        for gene, number in lone.items():
            other = lone.get(self.grid.vocabulary.opposite(gene), -1)
            if other > number:
                repeats[number if self._matches[number].mean() > 0.5 + _TIED else other] = True
        return repeats

    def _burdens(self, rules: Sequence[Rule]) -> np.ndarray:
        return (1 + self.brevity) ** (np.array(list(map(len, rules))) - 1.0)

    def _step(self) -> None:
        downhill = (
            self._matches @ self.pull - self._means * self.pull.sum() - self.penalty * self._prices * self.effects
        )
        move = self._whitener.T @ (self._whitener @ downhill)
        shift, change = (
            (self.pull.sum() / self.weight.sum() - self._means @ move) * self.goal.steps,
            move @ self._matches,
        )
        size = 1.0
        if not self.goal.is_linear:
            before = self._loss(self.effects, self.fitted)
            for size in _STEP_SIZES:
                fitted = self.goal.fitted(self.scores + size * change, self.intercepts + size * shift)
                if self._loss(self.effects + size * move, fitted) <= before:
                    break
        self.effects, self.scores = self.effects + size * move, self.scores + size * change
        self.intercepts = self.goal.better_intercepts(self.scores, self.intercepts + size * shift)
        self._linearise(same_weights=self.goal.is_linear)

    def _loss(self, effects: np.ndarray, fitted: np.ndarray) -> float:
        return self.goal.losses(fitted).sum() + self.penalty * self._prices @ effects**2 / 2

    def _cull(self, count: int) -> None:
        """Remove `count` rules and all that break a trend or repeat, one by one, as the others make up for each."""
        inverse, effects = self._whitener.T @ self._whitener, self.effects.copy()
        alive, burdens, repeats = np.ones(len(self), bool), self._burdens(self.rules), self._repeats()
        while (wrong := alive & (repeats | (self._signs * effects < 0))).any() or alive.sum() > len(self) - count:
            harm = effects**2 / np.maximum(inverse.diagonal(), 1e-300) / burdens
            harm[~(wrong if wrong.any() else alive)] = np.inf
            weakest = (harm <= harm.min() * (1 + _TIED)).argmax()
            shares = inverse[weakest] / inverse[weakest, weakest]
            effects -= shares * effects[weakest]
            inverse -= np.outer(shares, inverse[weakest])
            alive[weakest] = False
        effects[~alive] = 0
        self.intercepts = self.intercepts - self._means @ (effects - self.effects) * self.goal.steps
        self.rules = [rule for rule, lives in zip(self.rules, alive, strict=True) if lives]
        self.effects, self._prices, self._signs = effects[alive], self._prices[alive], self._signs[alive]
        self._matches, self._means = self._matches[alive], self._means[alive]
        self._centred_matches, self._gram = self._centred_matches[alive], self._gram[np.ix_(alive, alive)]
        self.scores = self.effects @ self._matches
        self._linearise(same_weights=self.goal.is_linear)

    def _linearise(self, same_weights: bool = False) -> None:
        self.fitted = self.goal.fitted(self.scores, self.intercepts)
        self.pull, self.weight = self.goal.slopes(self.fitted)
        if not same_weights:
            self._means, self._centred_matches = self._centred(self._matches)
            self._gram = self._centred_matches @ self._centred_matches.T
        self._factor()

    def _centred(self, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rules' weighted mean matches, and their deviations from those times the weights' roots."""
        means = matches @ self.weight / self.weight.sum()
        centred = matches - means[:, None]
        if not self.goal.is_linear:
            centred *= np.sqrt(self.weight)
        return means, centred

    def _factor(self) -> None:
        root = np.linalg.cholesky(self._gram + np.diag(self.penalty * self._prices))
        self._whitener = lapack.dtrtri(root, lower=1)[0] if len(root) else root


def _best_in_turn(
    centred: np.ndarray,
    explained: np.ndarray,
    pulls: np.ndarray,
    sizes: np.ndarray,
    signs: np.ndarray,
    burdens: np.ndarray,
    count: int,
) -> list[int]:
    """Choose by gain, taking each choice out of the pulls and sizes of the rest, as a pivoted Cholesky factor does."""
    chosen: list[int] = []
    for _ in range(count):
        sizes = np.maximum(sizes, 1e-9)
        gains = np.where(signs * pulls < 0, 0, pulls**2 / sizes / burdens)
        gains[chosen] = 0
        if not gains.max() > 1e-20:
            break
        best = int((gains >= gains.max() * (1 - _TIED)).argmax())
        shared = (centred @ centred[best] - explained[:, best] @ explained) / np.sqrt(sizes[best])
        pulls, sizes = pulls - shared * pulls[best] / np.sqrt(sizes[best]), sizes - shared**2
        explained = np.vstack([explained, shared])
        chosen.append(best)
    return chosen
