"""Encoded rows as standardised features, for methods that measure distances or fit slopes."""

from typing import Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import Part, require_length
from riskmill.core.numerics.magnitudes import deviation, near_one


class Features(Part):
    """One feature for each number or grade, and one for each unordered category. Gaps are filled.

    Feature j is the indicator `sources[j]`, or if `categories[j]` is not None, whether it has that code.
    If `floors[j]` is not None, it is the logarithm of the indicator, which is first raised to that floor.
    """

    names: list[str]
    sources: list[NonNegativeInt] = Field(min_length=1)
    categories: list[NonNegativeInt | None]
    fills: list[float]
    floors: list[PositiveFloat | None]
    means: list[float]
    scales: list[PositiveFloat]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.sources), "of the 'sources'", **dict(self))
        if self.sources != sorted(self.sources):
            raise ValueError("'sources' must be in the order of the indicators")
        return self

    def check_against(self, encoder: Encoder) -> None:
        """Refuse features of indicators or categories that the encoder does not have."""
        if self.sources[-1] >= len(encoder.indicators):
            raise ValueError(f"'features.sources' must be below {len(encoder.indicators)}, the number of indicators")
        for source, code in zip(self.sources, self.categories, strict=True):
            indicator = encoder.indicators[source]
            if code is not None and code >= len(indicator.categories or ()):
                raise ValueError(f"'features.categories' has {code}, but '{indicator.name}' has no such category")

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
        means, scales = raw.mean(axis=0), deviation(raw)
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
    plain, logged = _skewness(near_one(values)), _skewness(np.log(values))
    return bool(plain > 0.5 and abs(logged) < 0.6 * plain)


def _skewness(values: np.ndarray) -> float:
    return np.mean((values - values.mean()) ** 3) / max(values.std() ** 3, 1e-300)
