"""Rule bases in layers, as data."""

from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from riskmill.core.brb.single import SingleBase
from riskmill.core.data.encoder import Encoder
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.parts import Part, require_length
from riskmill.core.data.targets import Target
from riskmill.core.methods import Predictor
from riskmill.core.result.messages import joined, listing, say


class Layer(Part):
    """The rules that conclude on one criterion, or on the target."""

    model_config = ConfigDict(extra="forbid")

    name: str
    rules: SingleBase


class Layers(Predictor):
    """The fields of a `LayeredBase`, which describes them, checked against one another."""

    model_config = ConfigDict(extra="forbid")

    form: Literal["layered"] = "layered"
    indicators: list[str]
    layers: list[Layer] = Field(min_length=1)
    reads_beliefs: ClassVar[bool] = True

    @property
    def fits_probabilities(self) -> bool:
        return True

    @model_validator(mode="after")
    def _connected(self) -> Self:
        bases = self.bases
        if len(bases) < len(self.layers):
            raise ValueError(say("Two 'layers' have the same name"))
        from_the_bottom({name: base.indicators for name, base in bases.items()})
        read = {name for base in bases.values() for name in base.indicators} - bases.keys()
        if sorted(self.indicators) != sorted(read):
            raise ValueError(
                say("'indicators' must be those that the layers read: {names}", names=listing(sorted(read)))
            )
        for above, base in bases.items():
            for name, levels in zip(base.indicators, base.levels(), strict=True):
                if name in bases and levels.tolist() != list(range(len(bases[name].utilities))):
                    fault = say(
                        "In 'layers', '{above}' needs one reference value for each grade of '{name}', counted from 0",
                        above=above,
                        name=name,
                    )
                    raise ValueError(fault)
        return self

    def with_rules(self, bases: Mapping[str, SingleBase]) -> Self:
        """Return a copy, unchecked, in which these bases replace those of their names."""
        layers = [Layer.model_construct(name=name, rules=rules) for name, rules in (self.bases | dict(bases)).items()]
        return self.model_copy(update={"layers": layers})

    def check_against(self, encoder: Encoder, target: Target) -> None:
        require_length(len(encoder.indicators), "indicator of the encoder", indicators=self.indicators)
        if target.grades:
            target.require_grades(len(self.grades), "grades")

    @property
    def bases(self) -> dict[str, SingleBase]:
        return {layer.name: layer.rules for layer in self.layers}

    @property
    def order(self) -> list[str]:
        """The bases' names, each after those that it reads. The last is the top."""
        return from_the_bottom({layer.name: layer.rules.indicators for layer in self.layers})

    @property
    def first_rules(self) -> dict[str, int]:
        """The number of each base's first rule."""
        starts = np.cumsum([1] + [layer.rules.n_rules for layer in self.layers])
        return dict(zip(self.bases, starts[:-1].tolist(), strict=True))

    @property
    def top(self) -> SingleBase:
        return self.bases[self.order[-1]]

    @property
    def n_rules(self) -> int:
        return sum(layer.rules.n_rules for layer in self.layers)

    @property
    def grades(self) -> list[str]:
        return self.top.grades

    @property
    def utilities(self) -> list[float]:
        return self.top.utilities

    def described(self, name: str, indicators: Sequence[Indicator]) -> list[Indicator]:
        """Return one base's indicators. A criterion's categories are its grades."""
        known = {each: Indicator(name=each) for each in self.indicators}
        known |= zip(self.indicators, indicators, strict=False)
        known |= {each: Indicator(name=each, categories=base.grade_names()) for each, base in self.bases.items()}
        return [known[each] for each in self.bases[name].indicators]


class TangleError(ValueError):
    """Bases do not lead up to one top. `names` are those at fault."""

    def __init__(self, fault: str, names: list[str]) -> None:
        super().__init__(fault)
        self.fault, self.names = fault, names


def from_the_bottom(reads: Mapping[str, Collection[str]]) -> list[str]:
    """Order bases so that each follows those among the indicators that it `reads`."""
    below = {name: [each for each in own if each in reads] for name, own in reads.items()}
    try:
        order = list(TopologicalSorter(below).static_order())
    except CycleError as error:
        circle = error.args[1]
        fault = say(
            "The bases feed one another in a circle: {circle}. Take one out of the conditions of the next.",
            circle=joined(circle, say(" → ")),
        )
        raise TangleError(fault, circle) from None
    tops = [name for name in reads if not any(name in own for own in below.values())]
    if len(tops) > 1:
        fault = say(
            "No base reads {names}, and only one can be the top. Name each of the others, spelled alike, as a column "
            "of the base above it.",
            names=listing(tops),
        )
        raise TangleError(fault, tops)
    return order
