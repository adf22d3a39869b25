"""Encoded rows as standardised features, for methods that measure distances or fit slopes."""

import numpy as np
from pydantic import BaseModel

from riskmill.core.encoding import Encoder


class Features(BaseModel):
    """One feature for each number or grade, and one for each unordered category. Gaps are filled.

    Feature j is the indicator `sources[j]`, or if `categories[j]` is not None, whether it has that code.
    If `floors[j]` is not None, it is the logarithm of the indicator, which is first raised to that floor.
    """

    names: list[str]
    sources: list[int]
    categories: list[int | None]
    fills: list[float]
    floors: list[float | None]
    means: list[float]
    scales: list[float]

    @classmethod
    def learn(cls, encoder: Encoder, X: np.ndarray, columns: list[int] | None = None, logs: bool = False) -> "Features":
        """Learn from training rows, for all indicators or some `columns`. A constant feature keeps scale 1.

        With `logs`, a number that is `log_normal` is replaced by its logarithm.
        """
        parts: list[tuple[str, int, int | None, float, float | None]] = []
        for source in range(X.shape[1]) if columns is None else columns:
            each = encoder.indicators[source]
            if each.categories and not each.ordered and len(each.categories) > 2:
                parts += [
                    (f"{each.name}: {name}", source, code, each.typical, None)
                    for code, name in enumerate(each.categories)
                ]
            elif logs and not each.categories and log_normal(X[~np.isnan(X[:, source]), source]):
                parts.append((f"log {each.label}", source, None, each.typical, each.low / 2))
            else:
                parts.append((each.label, source, None, each.typical, None))
        names, sources, categories, fills, floors = zip(*parts, strict=True)
        plain = cls(
            names=names,
            sources=sources,
            categories=categories,
            fills=fills,
            floors=floors,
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
        for column, (code, floor) in enumerate(zip(self.categories, self.floors, strict=True)):
            if code is not None:
                features[:, column] = features[:, column] == code
            elif floor is not None:
                features[:, column] = np.log(np.maximum(features[:, column], floor))
        features -= self.means
        features /= self.scales
        return features


def log_normal(values: np.ndarray) -> bool:
    """Say whether values are positive and skewed, and much less skewed as logarithms."""
    if not len(values) or values.min() <= 0:
        return False
    plain, logged = (np.mean((v - v.mean()) ** 3) / max(v.std() ** 3, 1e-300) for v in (values, np.log(values)))
    return bool(plain > 0.5 and abs(logged) < 0.6 * plain)
