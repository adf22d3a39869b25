"""One rule base as a vector of what training may move, and back."""

from collections.abc import Collection
from typing import Any

import numpy as np

from riskmill.core.brb.single import SingleBase


class Parameters:
    """Sees a rule base as one vector: reference levels, log attribute weights, log rule weights and beliefs.

    Levels keep their order. The outer ones stay, as do those that no rule names and all those of the `pinned`
    indicators. Each rule keeps its ignorance. `frozen` names parts, or rules by their numbers from `first`.
    """

    def __init__(self, base: SingleBase, frozen: Collection[str | int], pinned: Collection[str], first: int) -> None:
        self.base, self.levels = base, base.levels()
        # A rule that leaves an indicator out points past its last level.
        self.level_of = [
            np.asarray(levels.searchsorted(own)) for levels, own in zip(self.levels, base.conditions().T, strict=True)
        ]
        self.counts = np.array([len(levels) for levels in self.levels])
        beliefs, weights = np.array(base.beliefs), np.array(base.weights)
        self.assigned = beliefs.sum(axis=1)
        fixed = np.isin(first + np.arange(base.n_rules), [part for part in frozen if isinstance(part, int)])

        # Each level is a shift from where it is, in units of the gap on that side.
        stays = [
            np.isin(range(n), [0, n - 1, *own[fixed]]) | ~np.isin(range(n), own) | (name in pinned)
            for name, n, own in zip(base.indicators, self.counts, self.level_of, strict=True)
        ]
        shares = np.where(self.assigned[:, None] > 0, beliefs, 1) / np.where(self.assigned, self.assigned, 1)[:, None]
        parts: list[tuple[str, np.ndarray, float, float, Any]] = [
            ("references", np.zeros(self.counts.sum()), -0.45, 0.45, np.concatenate(stays)),
            ("attribute_weights", np.log(base.attribute_weights), -np.inf, np.inf, False),
            ("weights", np.log(np.maximum(weights, 1e-300)), -np.inf, np.inf, fixed | (weights == 0)),
            ("beliefs", shares.ravel(), 0, 1, np.repeat(fixed | (self.assigned == 0), beliefs.shape[1])),
        ]
        self.start = np.concatenate([values for _, values, *_ in parts])
        self.cuts = np.cumsum([len(values) for _, values, *_ in parts])[:-1]
        self.free = ~np.concatenate([np.broadcast_to(held, len(v)) | (name in frozen) for name, v, _, _, held in parts])
        low, high = (np.concatenate([np.full(len(part[1]), part[side]) for part in parts]) for side in (2, 3))
        self.bounds = np.column_stack([np.maximum(low, self.start - 4), np.minimum(high, self.start + 4)])[self.free]

    def rule_base(self, vector: np.ndarray) -> SingleBase:
        """Return the base that a vector stands for. What is frozen comes back bit for bit."""
        draft, changed = self.draft(vector), np.split(vector != self.start, self.cuts)
        beliefs = np.where(
            changed[3].reshape(self.base.n_rules, -1).any(axis=1, keepdims=True), draft.beliefs, self.base.beliefs
        )
        moved = {
            name: dict(zip(old, new, strict=True))
            for name, old, new in zip(self.base.indicators, self.levels, self.levels_at(vector), strict=True)
        }
        update = {
            "references": draft.references,
            "attribute_weights": np.where(changed[1], draft.attribute_weights, self.base.attribute_weights),
            "weights": np.where(changed[2], draft.weights, self.base.weights),
            "beliefs": beliefs,
            "terms": {n: {t: moved[n].get(v, v) for t, v in terms.items()} for n, terms in self.base.terms.items()},
        }
        return SingleBase(**self.base.model_dump() | update)

    def flattened(self, vector: np.ndarray) -> np.ndarray:
        """Let the free beliefs be in all grades alike, which gives a constant."""
        return np.where(self.free & (np.arange(len(vector)) >= self.cuts[2]), 1 / len(self.base.utilities), vector)

    def by_genes(self, vector: np.ndarray, by_belief: np.ndarray) -> np.ndarray:
        """Carry a gradient from the beliefs back to their part of the vector."""
        genes = vector[self.cuts[2] :].reshape(by_belief.shape) + 1e-12
        along = (by_belief * genes).sum(axis=1, keepdims=True) / genes.sum(axis=1, keepdims=True)
        return ((by_belief - along) * (self.assigned / genes.sum(axis=1))[:, None]).ravel()

    def levels_at(self, vector: np.ndarray) -> list[np.ndarray]:
        shifts = np.split(vector[: self.cuts[0]], np.cumsum(self.counts)[:-1])
        return [
            np.interp(np.arange(len(old)) + by, np.arange(len(old)), old)
            for old, by in zip(self.levels, shifts, strict=True)
        ]

    def draft(self, vector: np.ndarray) -> SingleBase:
        """Return an unchecked base that holds arrays, for quick evaluation."""
        _, attribute_weights, weights, genes = np.split(vector, self.cuts)
        genes = genes.reshape(self.base.n_rules, -1) + 1e-12
        references = [
            np.append(levels, np.nan)[own] for levels, own in zip(self.levels_at(vector), self.level_of, strict=True)
        ]
        update = {
            "references": np.column_stack(references),
            "attribute_weights": np.exp(attribute_weights),
            "weights": np.exp(weights) * (np.array(self.base.weights) > 0),
            "beliefs": genes * (self.assigned / genes.sum(axis=1))[:, None],
        }
        return self.base.model_copy(update=update)
