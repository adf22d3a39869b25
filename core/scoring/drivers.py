"""The few indicators that move each row's prediction most."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

MOST_DRIVERS = 3
NEGLIGIBLE_SHARE = 0.02


class Driver(BaseModel):
    """An indicator, and how far it moves the prediction from what a typical value of it would give."""

    indicator: str
    effect: float


@dataclass(frozen=True)
class Drivers:
    """For each row, the `columns` of its strongest indicators and their `effects`, which are 0 where negligible."""

    names: list[str]
    columns: np.ndarray
    effects: np.ndarray

    @classmethod
    def among(cls, effects: np.ndarray, names: list[str]) -> Self:
        """Choose from the effects of all indicators, (rows, indicators). One that is not finite counts as none.

        Only a predictor knows its unit, so it is the one to clear effects that are mere rounding.
        """
        effects[~np.isfinite(effects)] = 0
        columns = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_DRIVERS]
        strongest = np.take_along_axis(effects, columns, axis=1)
        smallest = NEGLIGIBLE_SHARE * np.abs(strongest[:, :1])
        return cls(names, columns, np.where(np.abs(strongest) > smallest, strongest, 0))

    def by_row(self) -> list[list[Driver]]:
        return [
            [Driver(indicator=self.names[column], effect=effect) for column, effect in zip(*row, strict=True) if effect]
            for row in zip(self.columns, self.effects, strict=True)
        ]

    def in_words(self) -> np.ndarray:
        """Return text such as "depth (+); load (−)" for each row. Many rows share one, so each is made once."""
        words = ["", *(f"{name} {sign}" for name in self.names for sign in ("(−)", "(+)"))]
        lowering_word = 1 + 2 * self.columns
        word_numbers = np.where(self.effects == 0, 0, lowering_word + (self.effects > 0))

        # A row's word numbers are the digits of one key.
        bases = (len(words),) * word_numbers.shape[1]
        phrase_of_row, keys = pd.factorize(np.ravel_multi_index(tuple(word_numbers.T), bases))
        distinct = np.transpose(np.unravel_index(keys, bases))
        phrases = ["; ".join(words[number] for number in numbers if number) for numbers in distinct.tolist()]
        return np.array(phrases, object)[phrase_of_row]
