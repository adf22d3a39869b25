"""The settings of a comparison, and the methods that they let in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from riskmill.core import methods
from riskmill.core.assessment.settings import IndexSettings
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, parse, unknown
from riskmill.core.methods import Method
from riskmill.core.methods.typed import TypedList
from riskmill.core.result.messages import say

NAME = "compare"


class Settings(IndexSettings, title="CompareSettings"):
    """Settings of a comparison. Those of an indicator system apply if no target is given."""

    methods: Annotated[list[str], TypedList] = Field(
        [], description="The methods to try. By default all that suit the table."
    )
    settings: dict[str, dict[str, Any]] = Field(
        {},
        description='Settings by method, such as {"brb": {"effort": "quick"}}.',
        json_schema_extra={"x-input": "none"},
    )

    @property
    def of_system(self) -> dict[str, Any]:
        """The settings of the indicator system that were changed."""
        return self.model_dump(include=set(IndexSettings.model_fields) - {"preset"}, exclude_defaults=True)


@dataclass(frozen=True)
class Entrant:
    """A method with its settings, and the rows as it needs them."""

    method: Method[Any]
    settings: BaseModel
    training: Training


Admit = Callable[[Method[Any], dict[str, Any]], Entrant]


def admitted(
    settings: Settings, usual: Callable[[Method[Any]], bool], admit: Admit
) -> tuple[list[Entrant], dict[str, str]]:
    """Return the methods to run, and why each other one is left out. `admit` raises the reason."""
    names = [name for name in methods.REGISTRY if name != NAME]
    for name in {*settings.methods, *settings.settings} - set(names):
        raise unknown(say("method"), name, names, "params.methods")
    wanted = settings.methods or [name for name in names if name in settings.settings or usual(methods.find(name))]
    running, skipped = [], {}
    for name in dict.fromkeys(wanted):
        method, own = methods.find(name), {"preset": settings.preset} | settings.settings.get(name, {})
        parse(method.settings, own, f"params.settings.{name}")
        try:
            entrant = admit(method, own)
            method.check(entrant.training, entrant.settings)
            running.append(entrant)
        except InputError as refusal:
            skipped[name] = refusal.message
    return running, skipped
