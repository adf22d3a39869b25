"""Training any rule base from where it stands: AND or OR, complete or not, with chosen parts frozen."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from riskmill.core.brb import evidence, reversals
from riskmill.core.brb.rule_base import RuleBase

_STEP = 1e-6
_PULL = 0.002
"""How strongly each parameter is drawn to its start, in rows' worth of squared error."""


@dataclass(frozen=True)
class Goal:
    """Rows without gaps, their wanted `outputs` (outputs, rows), and how beliefs and ignorance give outputs."""

    X: np.ndarray
    outputs: np.ndarray
    readout: np.ndarray


class Refiner:
    """Sees a rule base as one vector: reference levels, log attribute weights, log rule weights and beliefs.

    Levels keep their order and the outer ones stay. Each rule keeps its ignorance. `frozen` names parts,
    or rules by their number from 1.
    """

    def __init__(self, base: RuleBase, frozen: Collection[str | int]) -> None:
        self.base = base
        columns = [np.unique(column, return_inverse=True) for column in np.array(base.references).T]
        self.levels, self.level_of = [levels for levels, _ in columns], [own for _, own in columns]
        self.counts = np.array([len(levels) for levels in self.levels])
        beliefs, weights = np.array(base.beliefs), np.array(base.weights)
        self.assigned = beliefs.sum(axis=1)
        fixed = np.isin(np.arange(1, base.n_rules + 1), [part for part in frozen if isinstance(part, int)])

        # Each level is a shift from where it is, in units of the gap on that side.
        pinned = [np.isin(range(n), [0, n - 1, *own[fixed]]) for n, own in zip(self.counts, self.level_of, strict=True)]
        shares = np.where(self.assigned[:, None] > 0, beliefs, 1) / np.where(self.assigned, self.assigned, 1)[:, None]
        parts: list[tuple[str, np.ndarray, float, float, Any]] = [
            ("references", np.zeros(self.counts.sum()), -0.45, 0.45, np.concatenate(pinned)),
            ("attribute_weights", np.log(base.attribute_weights), -np.inf, np.inf, False),
            ("weights", np.log(np.maximum(weights, 1e-300)), -np.inf, np.inf, fixed | (weights == 0)),
            ("beliefs", shares.ravel(), 0, 1, np.repeat(fixed | (self.assigned == 0), beliefs.shape[1])),
        ]
        self.start = np.concatenate([values for _, values, *_ in parts])
        self.cuts = np.cumsum([len(values) for _, values, *_ in parts])[:-1]
        self.free = ~np.concatenate([np.broadcast_to(held, len(v)) | (name in frozen) for name, v, _, _, held in parts])
        low, high = (np.concatenate([np.full(len(part[1]), part[side]) for part in parts]) for side in (2, 3))
        self.bounds = np.column_stack([np.maximum(low, self.start - 4), np.minimum(high, self.start + 4)])[self.free]

    def rule_base(self, vector: np.ndarray) -> RuleBase:
        """Return the base that a vector stands for. What is frozen comes back bit for bit."""
        draft, changed = self._draft(vector), np.split(vector != self.start, self.cuts)
        beliefs = np.where(
            changed[3].reshape(self.base.n_rules, -1).any(axis=1, keepdims=True), draft.beliefs, self.base.beliefs
        )
        moved = {
            name: dict(zip(old, new, strict=True))
            for name, old, new in zip(self.base.indicators, self.levels, self._levels(vector), strict=True)
        }
        update = {
            "references": draft.references,
            "attribute_weights": np.where(changed[1], draft.attribute_weights, self.base.attribute_weights),
            "weights": np.where(changed[2], draft.weights, self.base.weights),
            "beliefs": beliefs,
            "terms": {n: {t: moved[n].get(v, v) for t, v in terms.items()} for n, terms in self.base.terms.items()},
        }
        return RuleBase(**self.base.model_dump() | update)

    def worst_pairs(
        self, vector: np.ndarray, trends: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find reversals of the held `trends`, as shares of the utilities' range."""
        if not trends.any():
            return np.zeros((2, len(trends), 0)), np.zeros(0)
        draft, span = self._draft(vector), np.ptp(self.base.utilities)
        return reversals.worst_pairs(
            lambda points: draft.predict(self._at_ranks(vector, points)) / span, self.counts, trends, 12, rng
        )

    def flatten(self, vector: np.ndarray) -> np.ndarray:
        """Move the free beliefs a step towards believing in all grades alike, which gives a constant."""
        movable = self.free & (np.arange(len(vector)) >= self.cuts[2])
        return np.where(movable, 0.85 * vector + 0.15 / len(self.base.utilities), vector)

    def descend(self, vector: np.ndarray, goal: Goal, pairs: np.ndarray, stiffness: float, steps: int) -> np.ndarray:
        """Take steps of L-BFGS-B on the squared error, with a penalty on the `pairs` that are reversed."""

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            full = vector.copy()
            full[self.free] = values
            loss, gradient = self.loss(full, goal, pairs, stiffness)
            return loss, gradient[self.free]

        result = vector.copy()
        if self.free.any():
            options = {"maxiter": steps, "ftol": 1e-9}
            result[self.free] = minimize(objective, vector[self.free], jac=True, bounds=self.bounds, options=options).x
        return result

    def loss(self, vector: np.ndarray, goal: Goal, pairs: np.ndarray, stiffness: float) -> tuple[float, np.ndarray]:
        """Return the summed squared error with its penalties, and its gradient."""

        def activation(at: np.ndarray) -> np.ndarray:
            return self._draft(at).activation(np.vstack([goal.X, self._at_ranks(at, np.hstack(list(pairs)))])).T

        rows, w, beliefs = len(goal.X), activation(vector), np.asarray(self._draft(vector).beliefs)
        # A rule that fires alone would make a factor zero, and the gradient divides by the factors.
        below_one = np.ascontiguousarray(np.minimum(w, 1 - 1e-13))
        products = evidence.products(below_one, beliefs, np.ones(w.shape[1]))
        combined = evidence.normalise(products)

        utilities = np.array(self.base.utilities)
        scale = np.append(utilities - utilities.min(), np.ptp(utilities) / 2) / np.ptp(utilities)
        errors = goal.readout @ combined[:, :rows] - goal.outputs
        safer, riskier = np.split(scale @ combined[:, rows:], 2)
        falls, drift = np.maximum(safer - riskier - reversals.SLACK, 0), vector - self.start
        loss = (errors**2).sum() + rows * stiffness * falls @ falls + _PULL * drift @ drift

        by_fall = np.outer(scale, rows * stiffness * falls)
        by_combined = 2 * np.hstack([goal.readout.T @ errors, by_fall, -by_fall])
        by_w, by_belief = self._through_combination(by_combined, combined, products, below_one, beliefs)

        gradient = 2 * _PULL * drift
        # Levels and attribute weights are few, and act through the activations alone: differences will do.
        for index in np.flatnonzero(self.free[: self.cuts[1]]):
            shifted = vector.copy()
            shifted[index] += _STEP
            gradient[index] += (by_w * (activation(shifted) - w)).sum() / _STEP
        gradient[self.cuts[1] : self.cuts[2]] += (w * (by_w - (w * by_w).sum(axis=0))).sum(axis=1)
        genes = vector[self.cuts[2] :].reshape(beliefs.shape) + 1e-12
        along = (by_belief * genes).sum(axis=1, keepdims=True) / genes.sum(axis=1, keepdims=True)
        gradient[self.cuts[2] :] += ((by_belief - along) * (self.assigned / genes.sum(axis=1))[:, None]).ravel()
        return float(loss), gradient

    def _through_combination(
        self, by_combined: np.ndarray, combined: np.ndarray, products: np.ndarray, w: np.ndarray, beliefs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Carry a gradient back through the equations in `evidence`, to the activation weights and the beliefs."""
        P, R, Q = products[:-2], products[-2], products[-1]
        # The combined beliefs are the masses P - R and R - Q over their total, which is 0 where no rule fires.
        total = (P - R).sum(axis=0) + (R - Q)
        by_mass = (by_combined - (by_combined * combined).sum(axis=0)) / np.where(total > 0, total, np.inf)
        by_P, by_ignorance = by_mass[:-1], by_mass[-1]
        by_product = np.vstack([by_P, by_ignorance - by_P.sum(axis=0), -by_ignorance])

        # Each product has one factor 1 - w * against for each rule.
        against = np.column_stack([self.assigned[:, None] - beliefs, self.assigned, np.ones(len(w))])
        factors = np.maximum(1 - against[:, :, None] * w[:, None], 1e-300)
        by_factor = by_product * products / factors
        return -np.einsum("kn,kni->ki", against, by_factor), np.einsum("ki,kni->kn", w, by_factor[:, : len(P)])

    def _levels(self, vector: np.ndarray) -> list[np.ndarray]:
        shifts = np.split(vector[: self.cuts[0]], np.cumsum(self.counts)[:-1])
        return [
            np.interp(np.arange(len(old)) + by, np.arange(len(old)), old)
            for old, by in zip(self.levels, shifts, strict=True)
        ]

    def _at_ranks(self, vector: np.ndarray, points: np.ndarray) -> np.ndarray:
        levels = self._levels(vector)
        return np.column_stack(
            [np.interp(p, np.linspace(0, 1, len(v)), v) for p, v in zip(points, levels, strict=True)]
        )

    def _draft(self, vector: np.ndarray) -> RuleBase:
        """Return an unchecked base that holds arrays, for quick evaluation."""
        _, attribute_weights, weights, genes = np.split(vector, self.cuts)
        genes = genes.reshape(self.base.n_rules, -1) + 1e-12
        references = [levels[own] for levels, own in zip(self._levels(vector), self.level_of, strict=True)]
        update = {
            "references": np.column_stack(references),
            "attribute_weights": np.exp(attribute_weights),
            "weights": np.exp(weights) * (np.array(self.base.weights) > 0),
            "beliefs": genes * (self.assigned / genes.sum(axis=1))[:, None],
        }
        return self.base.model_copy(update=update)
