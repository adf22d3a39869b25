"""The settings of the `brb` method."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from riskmill.core.brb import layered_sheet, spreadsheet
from riskmill.core.brb.layered import LayeredBase
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.short import sheet as short_sheet
from riskmill.core.brb.short.rules import ShortRules
from riskmill.core.errors import InputError, unknown
from riskmill.core.methods.typed import TypedByName, TypedList, TypedNumbers, TypedPairs, as_numbers
from riskmill.core.result.messages import say
from riskmill.core.tables.cells import CellsSetting, from_file
from riskmill.core.tables.values import number_in

MOST_OR_RULES, MOST_AND_RULES = 30, 512
PARTS = ("references", "weights", "beliefs", "attribute_weights")
PAPER_ONLY = ("population", "generations", "runs", "mutation", "crossover")


def _two_ends(value: Any) -> Any:
    ends = as_numbers(value)
    if isinstance(ends, list) and len(ends) != 2:
        raise ValueError(say("Give the lower and the upper end, such as -10..2"))
    return ends


_Range = Annotated[tuple[float, float], BeforeValidator(_two_ends)]


class Settings(BaseModel, extra="forbid", allow_inf_nan=False, title="BrbSettings"):
    """Settings of a belief rule base job."""

    preset: Literal["default", "paper"] = Field(
        "default", description="paper: one mixed population, repeated runs and no direction held, as published."
    )
    effort: Literal["quick", "default", "thorough"] | float = Field(
        "default",
        description="quick, default or thorough. More effort means more populations.",
        json_schema_extra={"x-basic": True, "x-words": ["quick", "default", "thorough"]},
    )
    n_rules: Literal["auto"] | int | tuple[int, int] = Field(
        "auto", title="Rules", description="The rule counts to try: auto, one count, or a range such as 3..8."
    )
    connective: Literal["auto", "or", "and"] = Field(
        "auto",
        description="auto: short rules, or as given rules say. or, and: rules that name every indicator.",
    )
    n_grades: int = Field(5, ge=2, le=20, title="Grades", description="Grades spread over a numeric target.")
    utilities: Annotated[list[float] | None, TypedNumbers] = Field(
        None,
        min_length=2,
        max_length=20,
        description="The value of each grade, rising, such as 0, 2, 4, 6, 8. By default from the target's range.",
    )
    bounds: Annotated[dict[str, _Range], TypedByName] = Field(
        {},
        description="The range of an indicator, such as -10..2. By default from the rows.",
        json_schema_extra={"x-input": "by-indicator"},
    )
    rule_base: CellsSetting | None = Field(
        None,
        description="Rules to start from, laid out as in a result's rules sheet.",
        json_schema_extra=from_file("rules"),
    )
    terms: Annotated[dict[str, Annotated[dict[str, float], TypedPairs]], TypedByName] = Field(
        {}, description="Values of the words in the given rules, such as flow: low=-5, zero=0; pressure: high=1."
    )
    train: bool = Field(True, description="false: assess with the given rules as they are. No target is needed.")
    frozen: Annotated[list[str | int], TypedList] = Field(
        [],
        description="What training must keep: references, weights, beliefs, attribute_weights, or rule numbers.",
    )
    population: int = Field(100, ge=4, le=2_000, description="paper: individuals, over all rule counts.")
    generations: int = Field(1_000, ge=1, le=100_000, description="paper: generations of one run.")
    runs: int = Field(30, ge=1, le=200, description="paper: repeated runs.")
    mutation: float = Field(0.8, gt=0, le=2, description="paper: F, the step of differential evolution.")
    crossover: float = Field(0.8, ge=0, le=1, description="paper: CR, the share of genes taken from the mutant.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.preset == "paper" and (self.rule_base or self.connective == "and" or self.effort != "default"):
            fault = say("The paper's search has no effort, AND rules or given rules. Use the default preset.")
            raise InputError(fault, "preset")
        changed = [name for name in PAPER_ONLY if getattr(self, name) != Settings.model_fields[name].default]
        if changed and self.preset != "paper":
            fault = say("'{name}' belongs to preset=paper. The default search is sized by 'effort'.", name=changed[0])
            raise InputError(fault, changed[0])
        if self.rule_base is None and (self.frozen or self.terms or not self.train):
            raise InputError(say("'frozen', 'terms' and train=false need a 'rule_base' to refer to."), "rule_base")
        if (
            self.connective != "and"
            and not self.searches_short
            and self.n_rules != "auto"
            and np.max(self.n_rules) > MOST_OR_RULES
        ):
            fault = say("At most {most} OR rules are searched. Give fewer.", most=MOST_OR_RULES)
            raise InputError(fault, "n_rules")
        return self

    @field_validator("effort", mode="before")
    @classmethod
    def _effort(cls, value: Any) -> Any:
        if str(value) not in ("quick", "default", "thorough") and not 0 < (number_in(str(value)) or 0) <= 3_600:
            raise ValueError(say("Give quick, default, thorough, or a number of seconds up to 3600"))
        return value

    @field_validator("rule_base", mode="before")
    @classmethod
    def _rules_as_cells(cls, value: Any) -> Any:
        if isinstance(value, LayeredBase) or (isinstance(value, dict) and "layers" in value):
            sheet = layered_sheet.to_sheet(LayeredBase.model_validate(value))
        elif isinstance(value, ShortRules) or (isinstance(value, dict) and "form" in value):
            sheet = short_sheet.to_sheet(value if isinstance(value, ShortRules) else ShortRules(**value))
        elif isinstance(value, RuleBase | dict):
            sheet = spreadsheet.to_sheet(RuleBase.model_validate(value))
        else:
            return value
        return [sheet.columns, *sheet.rows]

    @field_validator("frozen")
    @classmethod
    def _known_parts(cls, parts: list[str | int]) -> list[str | int]:
        for part in parts:
            if part not in PARTS and not str(part).isdecimal():
                raise unknown(say("part"), part, PARTS)
        return [part if part in PARTS else int(part) for part in parts]

    @field_validator("n_rules", mode="before")
    @classmethod
    def _rule_counts(cls, value: Any) -> Any:
        if isinstance(value, str) and value == "auto":
            return value
        parts = (
            re.split(r"\s*(?:\.\.|[-,~，～–至到])\s*", value) if isinstance(value, str) else np.ravel(value).tolist()
        )
        counts = [int(part) for part in parts if str(part).isdecimal()]
        if not 1 <= len(counts) == len(parts) <= 2 or not 2 <= counts[0] <= counts[-1] <= MOST_AND_RULES:
            raise ValueError(
                say(
                    "Give auto, a count from 2 to {most_and_rules}, or a rising range such as 3..8",
                    most_and_rules=MOST_AND_RULES,
                )
            )
        return counts[0] if len(counts) == 1 else tuple(counts)

    @field_validator("utilities")
    @classmethod
    def _rising(cls, utilities: list[float] | None) -> list[float] | None:
        if utilities and (np.diff(utilities) <= 0).any():
            raise ValueError(say("Utilities must rise from the first grade to the last"))
        return utilities

    @field_validator("bounds")
    @classmethod
    def _low_before_high(cls, bounds: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name, (low, high) in bounds.items():
            if low >= high:
                raise ValueError(say("The lower bound of '{name}' must be below its upper bound", name=name))
        return bounds

    @property
    def budget(self) -> float:
        """The effort in nominal CPU seconds."""
        return {"quick": 1, "default": 8, "thorough": 45}[self.effort] if isinstance(self.effort, str) else self.effort

    @property
    def searches_short(self) -> bool:
        """Whether no setting asks for rules that name every indicator."""
        shapes_full_rules = self.bounds or self.n_grades != Settings.model_fields["n_grades"].default
        return self.preset != "paper" and self.connective == "auto" and self.rule_base is None and not shapes_full_rules

    def rule_counts(self, rows: int, indicators: int) -> range:
        """Return the rule counts to search on a table of this shape."""
        if isinstance(self.n_rules, int):
            return range(self.n_rules, self.n_rules + 1)
        if self.n_rules != "auto":
            return range(self.n_rules[0], self.n_rules[1] + 1)
        if self.preset == "paper":
            return range(3, 9)
        # About three rows for each parameter at most; wide, long tables need more than the fewest rules.
        supported = rows // (3 * (indicators + 5)) + 2
        fewest = 3 + min(indicators // 3, max(supported - 6, 0) // 2, 3)
        return range(fewest, int(np.clip(supported, fewest, fewest + 5)) + 1)
