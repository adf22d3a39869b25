"""Whether a batch of rows looks like the table that a model learned from.

A change counts if it is both clear and large. The chances of all tests add up to about 1%.
"""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator
from scipy.special import chdtrc, xlogy

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.parts import Part, require_width
from riskmill.core.result.messages import joined, listing, say

FEWEST_ROWS = 10
LARGE_INDEX, LARGE_OUTPUT_INDEX, LARGE_RATIO, MORE_BLANKS = 0.25, 0.1, 1.5, 0.1
_CHANCE = 0.004


class Outputs(Part):
    """How a model's answers were spread over the bins between `cuts`: on its own rows, and on held-out ones."""

    cuts: list[float]
    tallies: list[list[Annotated[int, Field(ge=0, lt=2**53)]]] = Field(min_length=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_width(len(self.cuts) + 1, "range between the cuts", tallies=self.tallies)
        return self

    @staticmethod
    def tally(output: np.ndarray, cuts: list[float]) -> np.ndarray:
        return np.bincount(np.searchsorted(cuts, output), minlength=len(cuts) + 1)


class Stability(BaseModel):
    """How one indicator, or the model's answer, has moved from the training table."""

    name: str
    index: float | None = Field(description="The population stability index: about 0 if unchanged, over 0.25 if far.")
    drifted: bool
    blank: float | None = Field(None, description="The share of rows with no value that the model knows.")
    blank_in_training: float | None = None
    gone_blank: bool = False


def of_indicators(encoder: Encoder, X: np.ndarray) -> list[Stability]:
    columns = [(each, values) for each, values in zip(encoder.indicators, X.T, strict=True) if not each.gap_of]
    return [_of_indicator(each, values, _CHANCE / len(columns)) for each, values in columns]


def of_output(name: str, outputs: Outputs, output: np.ndarray) -> Stability:
    """Answers have drifted only if they are unlike those for the model's own rows and for held-out ones."""
    now = Outputs.tally(output, outputs.cuts)
    earlier = [np.array(tally) for tally in outputs.tallies]

    def has_moved(before: np.ndarray) -> bool:
        shares = sorted((each[-1] + 0.5) / each.sum() for each in (before, now))
        is_large = stability_index(before, now) > LARGE_OUTPUT_INDEX or shares[1] > LARGE_RATIO * shares[0]
        return is_large and _chance(before, now) < _CHANCE

    index = min(stability_index(before, now) for before in earlier)
    return Stability(name=name, index=index, drifted=len(output) >= FEWEST_ROWS and all(map(has_moved, earlier)))


def shift(outputs: Outputs, output: np.ndarray, names: list[str]) -> str:
    """Say how the answers have moved, by the riskiest bin or else by the one that changed most. `names` name them."""
    before, now = (
        np.divide(outputs.tallies[-1], sum(outputs.tallies[-1])),
        Outputs.tally(output, outputs.cuts) / len(output),
    )
    riskiest_moved = max(before[-1], now[-1]) > LARGE_RATIO * min(before[-1], now[-1])
    shown = -1 if riskiest_moved or len(now) == 2 else int(np.abs(now - before).argmax())
    return say(
        "The answers have shifted: {now:.0%} of these rows are rated {name}, against {before:.0%} in training.",
        now=now[shown],
        name=names[shown],
        before=before[shown],
    )


def stability_index(before: np.ndarray, now: np.ndarray) -> float:
    """Compare two tallies. An empty bin counts as half a row."""
    used = (before + now) > 0
    old, new = (np.maximum(each[used], 0.5) / each.sum() for each in (before, now))
    return float((new - old) @ np.log(new / old))


def notices(indicators: list[Stability], learned: bool) -> list[str]:
    """Name the indicators that have gone blank and, if the model `learned` from its table, those that drifted."""
    found: list[str] = []
    if blank := [each for each in indicators if each.gone_blank]:
        names = joined(say("'{name}' in {share:.0%} of rows", name=each.name, share=each.blank) for each in blank[:12])
        found.append(say("Far more is blank or unknown than in training: {names}. Check the file.", names=names))
    if learned and (drifted := [each.name for each in indicators if each.drifted]):
        words = say(
            "These rows have drifted from the training table in {names}, so the stated error may not hold.",
            names=listing(drifted),
        )
        found.append(words)
    return found


def _of_indicator(indicator: Indicator, values: np.ndarray, chance: float) -> Stability:
    before, now = np.array(indicator.counts), indicator.tally(values)
    blank, usual = float(np.isnan(values).mean()), indicator.blank or 0.0
    index = stability_index(before, now) if before.any() and now.any() else None
    can_tell = index is not None and index > LARGE_INDEX and min(before.sum(), now.sum()) >= FEWEST_ROWS

    gone_blank = False
    if blank > usual + MORE_BLANKS and len(values) > 2:
        blanks_before = before.sum() * usual / (1 - usual)
        gaps = np.array([[blanks_before, before.sum()], [len(values) - now.sum(), now.sum()]])
        gone_blank = _chance(*gaps) < chance or (blank == 1 and usual == 0)
    return Stability(
        name=indicator.name,
        index=index,
        drifted=can_tell and _chance(before, now) < chance,
        blank=blank,
        blank_in_training=indicator.blank,
        gone_blank=gone_blank,
    )


def _chance(before: np.ndarray, now: np.ndarray) -> float:
    """Return the chance of tallies this far apart if both came from one source, by the G-test."""
    counts = np.array([before, now], float)
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2 or not counts.any(axis=1).all():
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(chdtrc(counts.shape[1] - 1, max(2 * xlogy(counts, counts / expected).sum(), 0)))
