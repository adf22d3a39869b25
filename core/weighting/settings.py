"""The settings of an indicator system, and of grading by it."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import BaseModel, Field, NonNegativeFloat, field_validator, model_validator

from riskmill.core.errors import InputError
from riskmill.core.methods.typed import TypedByName, TypedGrades, TypedNumbers, as_pairs
from riskmill.core.result.messages import say
from riskmill.core.tables.cells import CellsSetting, from_file
from riskmill.core.tables.typed_numbers import number, numbers_in
from riskmill.core.tables.values import number_in
from riskmill.core.weighting.ahp import Priorities, RandomIndex, Triangle
from riskmill.core.weighting.objective import Combination
from riskmill.core.weighting.sheet import SystemSheet, read_system

PAPER_BOUNDARIES = [0.0, 50, 60, 70, 80, 100]
_Numbers = Annotated[list[float], TypedNumbers]
_Source = Literal["auto", "equal", "entropy", "critic", "ahp", "combined"]
_Weights = list[NonNegativeFloat] | dict[str, NonNegativeFloat]
_NAMING = set(":：=")


class Weighing(BaseModel, extra="forbid", allow_inf_nan=False):
    """An indicator system. Part of the settings of each method that grades by boundaries and weights."""

    paper_boundaries: ClassVar[dict[str, list[float]]] = {}

    preset: Literal["default", "paper"] = Field("default", description="paper: as published.")
    system: CellsSetting | None = Field(
        None,
        title="Indicator system",
        description="A table with a row for each indicator: its criteria, weight, and the limits of each grade, "
        "such as ≤0.15 or 60~70. An earlier job's workbook will do.",
        json_schema_extra=from_file("system") | {"x-basic": True},
    )
    boundaries: Annotated[dict[str, _Numbers], TypedByName] = Field(
        {},
        description="The ends of the grades, from the safest to the riskiest, such as 0, 50, 60, 100: for all "
        "indicators or for each. Falling numbers mean that low is risky.",
        json_schema_extra={
            "x-input": "by-indicator",
            "x-basic": True,
            "x-common": True,
            "x-or-file": {"sheet": "system"},
        },
    )
    weights: _Source | _Weights = Field(
        "auto",
        description="equal, entropy, critic, ahp, combined, or a number for each indicator. "
        "auto: from the judgements or the indicator system, or else equal.",
        json_schema_extra={"x-input": "by-indicator", "x-basic": True, "x-words": list(get_args(_Source))},
    )
    judgements: CellsSetting | None = Field(
        None,
        description="AHP: how many times each row outweighs each column. Stack matrices for a hierarchy or a group.",
        json_schema_extra=from_file() | {"x-input": "pairwise", "x-basic": True},
    )
    triangle: Triangle = Field("both", description="Which judgements count, where a pair is not reciprocal.")
    experts: int | None = Field(None, ge=1, le=200, description="How many experts' matrices are stacked, if in doubt.")
    expert_weights: _Numbers | None = Field(None, description="The say of each expert. Equal by default.")
    combine: Literal["judgements", "weights"] = Field("judgements", description="What is averaged over the experts.")
    priorities: Priorities = Field("eigenvector", description="How a matrix gives weights.")
    random_index: RandomIndex = Field("classic", description="Saaty's table of random consistency.")
    entropy: Literal["riskiest", "safest", "shares"] = Field(
        "riskiest",
        description="Entropy weights: which value is scaled to 1. Most published scripts take the safest. "
        "shares: no scaling.",
    )
    objective: Literal["entropy", "critic"] = Field("entropy", description="Combined weights: the table's part.")
    subjective: _Weights | None = Field(
        None, description="Combined weights: the experts' part as numbers, if there are no judgements."
    )
    combination: Combination = Field("geometric", description="Combined weights: their mean, or game theory's mix.")
    subjective_share: float = Field(0.5, ge=0, le=1, description="The experts' say in that mean.")
    rule: Literal["auto", "worst"] = Field(
        "auto",
        description="worst: a row has the grade of its worst indicator, as standards have it.",
        json_schema_extra={"x-basic": True},
    )
    clip: bool = Field(
        False, description="Count a score beyond the boundaries as the nearer end, instead of refusing it."
    )
    grade_names: Annotated[list[str], TypedGrades] = Field(
        [], description="The safest first. By default I, II, III and so on."
    )

    @cached_property
    def sheet(self) -> SystemSheet | None:
        return read_system(self.system, self.grade_names) if self.system else None

    @property
    def typed_boundaries(self) -> dict[str, list[float]]:
        return self.boundaries or (self.paper_boundaries if self.preset == "paper" else {})

    @property
    def has_boundaries(self) -> bool:
        return bool(self.typed_boundaries or (self.sheet and self.sheet.grades))

    @model_validator(mode="before")
    @classmethod
    def _sheet_as_boundaries(cls, values: Any) -> Any:
        """Take a table of limits that was given as the boundaries for the system that it is."""
        if not isinstance(values, dict) or not _is_sheet(values.get("boundaries")) or values.get("system") is not None:
            return values
        return values | {"system": values["boundaries"], "boundaries": {}}

    @field_validator("boundaries", mode="before")
    @classmethod
    def _common_or_each(cls, value: Any) -> Any:
        """Accept one list for all, lists by name, or lists in the indicators' order."""
        if value is None or isinstance(value, dict) or (isinstance(value, str) and set(value) & _NAMING):
            return value
        if isinstance(value, str | int | float) or not any(np.ndim(each) for each in value):
            return {"*": value}
        return {f"#{position}": each for position, each in enumerate(value)}

    @field_validator("boundaries")
    @classmethod
    def _in_order(cls, boundaries: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, ends in boundaries.items():
            steps = np.diff(ends)
            one_way = (steps > 0).all() or (steps < 0).all()
            if not (3 <= len(ends) <= 21 and one_way):
                raise ValueError(_out_of_order(name))
        if len(set(map(len, boundaries.values()))) > 1:
            raise ValueError(say("Every indicator needs the same number of boundaries: one more than there are grades"))
        return boundaries

    @field_validator("weights", mode="wrap")
    @classmethod
    def _weights(cls, value: Any, handler: Any) -> Any:
        try:
            return handler("auto" if value is None else _as_weights(value))
        except ValueError:
            raise ValueError(
                say("Give equal, entropy, critic, ahp, combined, or numbers that are not below 0")
            ) from None

    @field_validator("subjective", mode="wrap")
    @classmethod
    def _subjective(cls, value: Any, handler: Any) -> Any:
        try:
            return handler(_as_weights(value))
        except ValueError:
            raise ValueError(say("Give numbers that are not below 0")) from None

    @model_validator(mode="after")
    def _experts_are_heard(self) -> Self:
        is_judged = self.judgements is not None
        if self.weights not in ("auto", "combined") and (self.weights == "ahp") != is_judged:
            if is_judged:
                raise InputError(
                    say("Judgements give AHP weights. Make the weights ahp, or remove the judgements."), "weights"
                )
            raise InputError(
                say("AHP weights need judgements. Compare the indicators in pairs, or give a matrix."), "judgements"
            )
        if self.subjective and (self.weights != "combined" or is_judged):
            raise InputError(say("'subjective' is for weights=combined, in place of judgements."), "subjective")
        return self


class Grading(Weighing):
    """A system, and how a row's memberships of the grades become one grade."""

    paper_boundaries = {"*": PAPER_BOUNDARIES}

    rule: Literal["auto", "confidence", "maximum", "worst"] = Field(  # type: ignore[assignment]
        "auto",
        description="worst: a row has the grade of its worst indicator, as standards have it. "
        "confidence: the first grade at which the cumulative share passes it. maximum: the largest "
        "share, by which a worse score can give a safer grade. auto: confidence, but maximum in the paper.",
        json_schema_extra={"x-basic": True},
    )
    confidence: float = Field(0.5, gt=0, le=1, description="For that rule; a larger one is more cautious.")
    ties: Literal["auto", "lower", "higher"] = Field(
        "auto", description="Which grade a tie gets. auto: the riskier, but the safer under the maximum rule."
    )


def _as_weights(value: Any) -> Any:
    if isinstance(value, str) and any(character.isdigit() for character in value):
        value = as_pairs(value) if set(value) & _NAMING else numbers_in(value)
    if isinstance(value, dict):
        return {name: number(each) if isinstance(each, str) else each for name, each in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value


def _is_sheet(value: Any) -> bool:
    """Recognise pasted lines, or rows of cells, whose header has words."""
    if isinstance(value, str):
        header, *rows = value.strip().splitlines() or [""]
        return bool(rows) and not set(header) & _NAMING
    if not isinstance(value, list) or not all(isinstance(row, list) for row in value):
        return False
    return any(isinstance(cell, str) and number_in(cell) is None for row in value for cell in row)


def _out_of_order(name: str) -> str:
    if name == "*":
        return say("The boundaries must be 3 to 21 numbers that all rise or all fall, with none repeated")
    return say(
        "The boundaries of '{name}' must be 3 to 21 numbers that all rise or all fall, with none repeated", name=name
    )
