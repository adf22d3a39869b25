"""Encoded rows as standardised features, for methods that measure distances or fit slopes."""

import numpy as np
from pydantic import BaseModel

from riskmill.core.encoding import Encoder


class Features(BaseModel):
    """One feature for each number or grade, and one for each unordered category. Gaps are filled.

    Feature j is the indicator `sources[j]`, or if `categories[j]` is not None, whether it has that code.
    """

    names: list[str]
    sources: list[int]
    categories: list[int | None]
    fills: list[float]
    means: list[float]
    scales: list[float]

    @classmethod
    def learn(cls, encoder: Encoder, X: np.ndarray, columns: list[int] | None = None) -> "Features":
        """Learn from training rows, for all indicators or some `columns`. A constant feature keeps scale 1."""
        parts: list[tuple[str, int, int | None, float]] = []
        for source in range(X.shape[1]) if columns is None else columns:
            each = encoder.indicators[source]
            if each.categories and not each.ordered and len(each.categories) > 2:
                parts += [
                    (f"{each.name}: {name}", source, code, each.typical) for code, name in enumerate(each.categories)
                ]
            else:
                parts.append((each.label, source, None, each.typical))
        names, sources, categories, fills = zip(*parts, strict=True)
        plain = cls(
            names=names,
            sources=sources,
            categories=categories,
            fills=fills,
            means=[0] * len(parts),
            scales=[1] * len(parts),
        )
        raw = plain.transform(X)
        means, scales = raw.mean(axis=0), raw.std(axis=0)
        scales[scales <= 1e-12 * np.abs(means)] = 1
        return plain.model_copy(update={"means": means.tolist(), "scales": scales.tolist()})

    def transform(self, X: np.ndarray) -> np.ndarray:
        features = X[:, self.sources]
        np.copyto(features, self.fills, where=np.isnan(features))
        for column, code in enumerate(self.categories):
            if code is not None:
                features[:, column] = features[:, column] == code
        features -= self.means
        features /= self.scales
        return features
