"""A finished job's files, opened as the result and the model of any of its variants."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import pandas as pd

from riskmill.core.errors import unknown
from riskmill.core.result import Result
from riskmill.core.result.messages import say
from riskmill.core.scoring import held_out
from riskmill.core.scoring.listed import add_rows
from riskmill.core.scoring.model import Model
from riskmill.core.tables import Table

RESULT, MODEL = "result.json", "model.json"


def result_file(variant: str) -> str:
    return f"results/{variant}.json"


def model_file(variant: str) -> str:
    return f"models/{variant}.json"


def held_out_file(variant: str) -> str:
    return f"held_out/{variant}.parquet"


class Finished:
    """Opens the files that `read` gives by name. `table` is asked for only when rows must be ranked.

    Wherever a variant is named, None stands for the job's default.
    """

    def __init__(self, read: Callable[[str], bytes], table: Callable[[], Table]) -> None:
        self._read, self._table = read, table
        self._model_in = lru_cache(8)(lambda name: Model.model_validate_json(read(name)))
        self._with_rows = lru_cache(2)(self._add_rows)

    @cached_property
    def default(self) -> Result:
        """The result of the job's own choice."""
        return Result.model_validate_json(self._read(RESULT))

    def resolve(self, variant: str | None) -> str:
        """Return a variant's id, refusing one that the job does not have."""
        ids = [choice.id for choice in self.default.variants]
        if variant is not None and variant not in ids:
            raise unknown(say("variant"), variant, ids, "variant")
        return variant or self.default.variant

    def model(self, variant: str | None = None) -> Model:
        is_default = variant is None or self.resolve(variant) == self.default.variant
        return self._model_in(MODEL if is_default else model_file(self.resolve(variant)))

    def result(self, variant: str | None = None) -> Result:
        variant = self.resolve(variant)
        return self.default if variant == self.default.variant else self._with_rows(variant)

    def unseen(self, variant: str | None = None) -> pd.DataFrame | None:
        """Return the labelled rows' held-out answers, by their places in the table, if the job has any."""
        choice = next(each for each in self.default.variants if each.id == self.resolve(variant))
        return held_out.unpacked(self._read(held_out_file(choice.id))) if choice.held_out else None

    def outline(self, variant: str) -> Result:
        """Return a variant's result, with the tables of its model but perhaps without those of the rows."""
        if variant == self.default.variant:
            return self.default
        result, model = Result.model_validate_json(self._read(result_file(variant))), self.model(variant)
        stored = {sheet.key for sheet in result.tables}
        result.tables += [
            each for each in model.predictor.tables(model.encoder, model.target) if each.key not in stored
        ]
        return result

    def _add_rows(self, variant: str) -> Result:
        result = self.outline(variant)
        add_rows(result, self.model(variant), self._table(), self.unseen(variant))
        return result
