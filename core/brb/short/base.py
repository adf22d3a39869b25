"""A base of short belief rules, and inference with it."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core.brb.short import matching, sheet, words
from riskmill.core.brb.short.rules import ShortRules
from riskmill.core.data.encoder import Encoder, plain_numbers
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.targets import Target
from riskmill.core.errors import InputError, plain_interruptions
from riskmill.core.methods import Scores
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.result import Sheet
from riskmill.core.result.messages import listing, render, say

MOST_RULES_SHOWN = 5
_CELLS_AT_ONCE = 2**18


class ShortBase(ShortRules):
    """Rules on one to three indicators each. A row matches a rule by the product of its conditions' degrees.

    For a number, each rule adds its effect, times its match, to the value `otherwise`, within the `bounds`. For
    grades, each multiplies the beliefs `otherwise` by (its own / the `usual` ones) ** match, and the product is scaled
    to 1. That is the ER rule for fully reliable evidence (Yang and Xu 2013). The prediction is the expected utility.
    """

    def to_table(self, path: str | Path) -> None:
        """Write the rules as a workbook if the name ends in .xlsx, else as CSV."""
        from riskmill.core.report.spreadsheets import save

        save(sheet.to_sheet(self), path)

    @plain_interruptions()
    def predict(self, X: Any) -> np.ndarray:
        """Return the prediction for each row of an array or a data frame."""
        return self.score(self._encoded(X)).prediction

    @plain_interruptions()
    def activation(self, X: Any) -> np.ndarray:
        """Return how far each row matches each rule, (rows, rules)."""
        return matching.matches(self.matcher.degrees(self._encoded(X)), self.matcher.starts)

    @cached_property
    def matcher(self) -> matching.Matcher:
        return matching.Matcher(self)

    @cached_property
    def evidence(self) -> np.ndarray:
        """What each rule adds at a full match, (rules, grades): to the number, or to the beliefs' logarithms."""
        then = np.reshape([rule.then for rule in self.rules], (self.n_rules, len(self.otherwise)))
        return np.log(np.maximum(then, 1e-300)) - np.log(self.usual) if self.grades else then

    def score(self, X: np.ndarray) -> Scores:
        totals = np.concatenate([self._totals(degrees) for _, degrees in self._blocks(X)])
        if not self.grades:
            return Scores(self._predictions(totals))
        beliefs = self._beliefs(totals)
        return Scores(self._predictions(totals), beliefs.argmax(axis=1), beliefs)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Measure from the rules' own typical values, since a batch that they assess may have none.

        A number's are taken before its bounds, so that a row at one still has drivers. A blank may have one too.
        """
        matcher, effects = self.matcher, np.empty(X.shape)
        usual = matcher.degrees(np.array([[each.typical for each in self.readings]]))[0]
        for rows, degrees in self._blocks(X):
            moved = matching.changes(degrees, usual, matcher.sources, matcher.starts, self.evidence, X.shape[1])
            if self.grades:
                totals = self._totals(degrees)
                effects[rows] = self._predictions(totals)[:, None] - self._predictions(totals[:, None] + moved)
            else:
                effects[rows] = -moved[:, :, 0]
        return without_rounding(
            effects, np.ptp(self.utilities) if self.grades else np.abs(self.evidence).max(initial=0)
        )

    def explain(self, X: np.ndarray, encoder: Encoder, target: Target) -> list[dict[str, Any]]:
        matched = matching.matches(self.matcher.degrees(X), self.matcher.starts)
        says: dict[int, str] = {}

        def reasons(row: int) -> dict[str, Any]:
            rules, steps = self._steps(matched[row], target)
            effects, shown = np.diff(steps), rules[:MOST_RULES_SHOWN].tolist()
            for rule in set(shown) - says.keys():
                says[rule] = render(words.sentence(self, rule, encoder.indicators, target.name))
            return {
                "rules": [
                    {"rule": rule + 1, "weight": float(matched[row, rule]), "effect": float(effect), "says": says[rule]}
                    for rule, effect in zip(shown, effects, strict=False)
                ],
                "otherwise": float(steps[0]),
                "other_rules": float(effects[MOST_RULES_SHOWN:].sum()),
            }

        found = list(map(reasons, range(len(X))))
        if self.grades:
            for own, beliefs in zip(
                found, self._beliefs(matching.totals(matched, self.evidence)).tolist(), strict=True
            ):
                own["beliefs"] = dict(zip(self.grades, beliefs, strict=True))
        return found

    def tables(self, encoder: Encoder, target: Target) -> list[Sheet]:
        return [words.in_words(self, encoder.indicators, target.name), sheet.to_sheet(self)]

    def _steps(self, matched: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray]:
        """Return the rules that a row matches, the strongest first, and the prediction before and after each."""
        evidence = matched[:, None] * self.evidence
        strength = np.ptp(evidence, axis=1) if self.grades else np.abs(evidence[:, 0])
        rules = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        totals = np.vstack([np.zeros(len(self.otherwise)), evidence[rules].cumsum(axis=0)])
        return rules, target.shown(self._predictions(totals))

    def _blocks(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        step = max(1, _CELLS_AT_ONCE // max(len(self.matcher.sources), X.shape[1] * len(self.otherwise)))
        for start in range(0, max(len(X), 1), step):
            yield slice(start, start + step), self.matcher.degrees(X[start : start + step])

    def _totals(self, degrees: np.ndarray) -> np.ndarray:
        return matching.totals(matching.matches(degrees, self.matcher.starts), self.evidence)

    def _beliefs(self, totals: np.ndarray) -> np.ndarray:
        logs = totals + np.log(self.otherwise)
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def _predictions(self, totals: np.ndarray) -> np.ndarray:
        if self.grades:
            return (self._beliefs(totals) * self.utilities).sum(axis=-1)
        return np.clip(self.otherwise[0] + totals[..., 0], *(self.bounds or (None, None)))

    def _encoded(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            indicators = [Indicator(name=each.name, categories=each.categories) for each in self.readings]
            return Encoder(indicators=indicators).encode(X)
        X = np.atleast_2d(np.asarray(X))
        if X.ndim != 2 or X.shape[1] != len(self.readings):
            count, names = len(self.readings), listing(self.indicators)
            raise InputError(say("Each row needs {count} readings: {names}.", count=count, names=names))
        return X if X.dtype == object else plain_numbers(X).astype(float)
