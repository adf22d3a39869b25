"""A belief rule base as data."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, NonNegativeFloat, PositiveFloat, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import require_length
from riskmill.core.data.targets import Target
from riskmill.core.methods import Predictor
from riskmill.core.numerics.magnitudes import in_digits
from riskmill.core.result.messages import listing, say

# Published tables round their beliefs, which then sum to 1.0001 or so.
ROUNDING = 1e-3
_FromArray = BeforeValidator(lambda value: value.tolist() if isinstance(value, np.ndarray) else value)
_WithBlanks = BeforeValidator(
    lambda value: np.where(value == value, value, np.array(None)).tolist() if isinstance(value, np.ndarray) else value
)


class Rules(Predictor):
    """The fields of a `RuleBase`, which describes them, checked against one another."""

    model_config = ConfigDict(extra="forbid")

    references: Annotated[list[list[float | None]], _WithBlanks]
    beliefs: Annotated[list[list[NonNegativeFloat]], _FromArray]
    utilities: Annotated[list[float], _FromArray]
    weights: Annotated[list[NonNegativeFloat], _FromArray] = []
    connective: Literal["or", "and"] = "or"
    attribute_weights: Annotated[list[PositiveFloat], _FromArray] = []
    indicators: list[str] = []
    grades: list[str] = []
    terms: dict[str, dict[str, float]] = {}
    other_references: dict[str, list[float]] = {}
    reads_beliefs: ClassVar[bool] = True

    @property
    def fits_probabilities(self) -> bool:
        return True

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.references or not self.references[0] or len(self.utilities) < 2:
            raise ValueError(say("A rule base needs at least one rule, one indicator and two grades"))
        rules, width = len(self.references), len(self.references[0])
        self.weights = self.weights or [1.0] * rules
        self.attribute_weights = self.attribute_weights or [1.0] * width
        self.indicators = self.indicators or [f"x{column}" for column in range(width)]
        if len(self.beliefs) != rules or len(self.weights) != rules:
            raise ValueError(say("Each of the {rules} rules needs one row of beliefs and one weight", rules=rules))
        if len(self.indicators) != width or len(self.attribute_weights) != width:
            raise ValueError(say("Each of the {width} indicators needs one name and one attribute weight", width=width))
        if self.grades:
            require_length(len(self.utilities), "of the 'utilities'", grades=self.grades)
        if strangers := self.other_references.keys() - set(self.indicators):
            raise ValueError(
                say("'other_references' names {names}, not an indicator", names=listing(sorted(strangers)))
            )
        for rule, (references, beliefs) in enumerate(zip(self.references, self.beliefs, strict=True), 1):
            if len(references) != width or len(beliefs) != len(self.utilities):
                raise ValueError(
                    say(
                        "Rule {rule} needs {width} reference values and {count} beliefs",
                        rule=rule,
                        width=width,
                        count=len(self.utilities),
                    )
                )
            if all(value is None for value in references):
                raise ValueError(say("Rule {rule} has no condition. Add one, or remove the rule", rule=rule))
            if (total := sum(beliefs)) > 1 + ROUNDING:
                raise ValueError(
                    say("The beliefs of rule {rule} sum to {total:g}. Lower them to 1 or less", rule=rule, total=total)
                )
            if total > 1 + 1e-12:
                beliefs[:] = [belief / total for belief in beliefs]
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        require_length(len(encoder.indicators), "indicator of the encoder", indicators=self.indicators)
        if target.grades:  # Rules may name their grades although the target is a number.
            target.require_grades(len(self.grades), "grades")

    @property
    def n_rules(self) -> int:
        """The number of rules."""
        return len(self.references)

    def conditions(self) -> np.ndarray:
        """Return the `references` as an array, with NaN where a rule leaves an indicator out."""
        return np.array(self.references, float)

    def levels(self) -> list[np.ndarray]:
        """Return each indicator's distinct reference values, rising. One that has none is given 0."""
        found = [
            np.union1d(column[~np.isnan(column)], self.other_references.get(name, []))
            for name, column in zip(self.indicators, self.conditions().T, strict=True)
        ]
        return [levels if len(levels) else np.zeros(1) for levels in found]

    def term(self, indicator: str, value: float) -> str | None:
        """Return the word for a reference value, if it has one."""
        return next((term for term, own in self.terms.get(indicator, {}).items() if own == value), None)

    def grade_names(self) -> list[str]:
        """Name the grades, by their utilities if they have no words."""
        short = [in_digits(utility, max(self.utilities) - min(self.utilities), 4) for utility in self.utilities]
        return self.grades or (short if len(set(short)) == len(short) else list(map(repr, self.utilities)))
