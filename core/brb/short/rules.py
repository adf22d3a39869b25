"""Short belief rules as data: all that a model.json or an exported sheet holds of them."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeInt, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.parts import Part, require_length, require_width
from riskmill.core.data.targets import Target
from riskmill.core.methods import Predictor
from riskmill.core.result.messages import say

Figure = Annotated[float, Field(ge=-1e100, le=1e100)]
Ramp = tuple[Figure, Figure]
"""Where a degree is 0, and where it has reached 1. It may run either way."""


class Reading(Part):
    """An indicator as the rules know it. A blank counts as `typical`, unless a rule asks whether it is blank."""

    name: str
    typical: float
    categories: list[str] | None = None
    direction: str | None = Field(None, description="The band that it is a distance from, such as away 7.")

    @classmethod
    def of(cls, indicator: Indicator) -> Self:
        band = indicator.direction if indicator.label != indicator.name else None
        return cls(name=indicator.label, typical=indicator.typical, categories=indicator.categories, direction=band)


class Condition(Part):
    """What a rule asks of one indicator: to lie along `ramps`, to be `among` categories, or to be `blank` or not."""

    indicator: NonNegativeInt
    term: str = Field("", description="The word for its ramps, such as high.")
    ramps: list[Ramp] = []
    among: list[NonNegativeInt] = []
    blank: bool | None = None

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if bool(self.ramps) + bool(self.among) + (self.blank is not None) != 1:
            raise ValueError(say("A condition has either 'ramps', or 'among', or 'blank'"))
        if any(start == end for start, end in self.ramps):
            raise ValueError(say("A ramp's two ends must differ"))
        return self


class ShortRule(Part):
    """IF all `conditions` hold THEN the beliefs in the grades or, for a number, one effect on it."""

    conditions: list[Condition] = Field(min_length=1)
    then: list[Figure]
    rows: NonNegativeInt = Field(0, description="The training rows that match it by half or more.")


class ShortRules(Predictor):
    """The fields of a `ShortBase`, which describes them, checked against one another."""

    model_config = ConfigDict(extra="forbid")

    form: Literal["short"] = "short"
    readings: list[Reading] = Field(min_length=1)
    rules: list[ShortRule]
    otherwise: list[float] = Field(min_length=1)
    grades: list[str] = []
    usual: list[float] = []
    utilities: list[float] = []
    bounds: tuple[float, float] | None = None

    reads_beliefs: ClassVar[bool] = True

    @property
    def fits_probabilities(self) -> bool:
        return True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.grades), say("of the 'grades'"), usual=self.usual, utilities=self.utilities)
        conclusions = [self.otherwise, *(rule.then for rule in self.rules)]
        require_width(len(self.grades) or 1, say("grade, or one for a number"), then=conclusions)
        if self.grades and (
            min(self.otherwise + self.usual) <= 0 or any(min(each) < 0 or not any(each) for each in conclusions)
        ):
            raise ValueError(say("No belief may be negative, a rule needs some, and 'otherwise' and 'usual' need all"))
        if self.bounds and self.bounds[0] > self.bounds[1]:
            raise ValueError(say("'bounds' must rise"))
        for number, rule in enumerate(self.rules, 1):
            for condition in rule.conditions:
                if condition.indicator >= len(self.readings):
                    raise ValueError(say("Rule {rule} speaks of an indicator that is not in 'readings'", rule=number))
                if max(condition.among, default=-1) >= len(self.readings[condition.indicator].categories or ()):
                    raise ValueError(say("Rule {rule} speaks of a category that its indicator lacks", rule=number))
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        require_length(len(encoder.indicators), "indicator of the encoder", readings=self.readings)
        target.require_grades(len(self.grades), "grades")
        for reading, indicator in zip(self.readings, encoder.indicators, strict=True):
            if reading.categories != indicator.categories:
                raise ValueError(f"'readings' must list the encoder's categories of '{indicator.name}', in its order")

    @property
    def n_rules(self) -> int:
        """The number of rules."""
        return len(self.rules)

    @property
    def indicators(self) -> list[str]:
        return [reading.name for reading in self.readings]
