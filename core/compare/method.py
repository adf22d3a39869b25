"""The `compare` method, as the registry sees it."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from riskmill.core import methods
from riskmill.core.compare import blend
from riskmill.core.compare.contain import contained
from riskmill.core.compare.leaderboard import Entry, Leaderboard
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, parse, unknown
from riskmill.core.evaluation.cross_validation import cross_validate
from riskmill.core.jobs import costs
from riskmill.core.methods import Example, Fit, Method, Predictor
from riskmill.core.methods.typed import TypedList
from riskmill.core.plans import Plan, together
from riskmill.core.result.messages import say


class Settings(BaseModel, extra="forbid", title="CompareSettings"):
    """Settings of a comparison."""

    preset: Literal["default", "paper"] = Field("default", description="paper: each method as published.")
    methods: Annotated[list[str], TypedList] = Field(
        [], description="The methods to try. By default all that suit the table."
    )
    settings: dict[str, dict[str, Any]] = Field(
        {},
        description='Settings by method, such as {"brb": {"effort": "quick"}}.',
        json_schema_extra={"x-input": "none"},
    )


def entrants(training: Training, settings: Settings) -> tuple[list[tuple[Method[Any], BaseModel]], dict[str, str]]:
    """Return the methods to run with their settings, and why each other one is left out."""
    names = [name for name in methods.REGISTRY if name != METHOD.name]
    for name in {*settings.methods, *settings.settings} - set(names):
        raise unknown(say("method"), name, names, "params.methods")
    stated = any(each.trend for each in training.encoder.indicators)
    running, skipped = [], {}
    for name in dict.fromkeys(settings.methods or names):
        method = methods.find(name)
        own = parse(
            method.settings, {"preset": settings.preset} | settings.settings.get(name, {}), f"params.settings.{name}"
        )
        try:
            if not settings.methods and name not in settings.settings and not method.suits(training):
                raise InputError(say("It does not suit this table."))
            if stated and not method.takes_directions:
                raise InputError(say("It cannot honour the stated directions."))
            method.check(training, own)
            running.append((method, own))
        except InputError as refusal:
            skipped[name] = refusal.message
    references = [methods.find(name, references=True) for name in methods.REFERENCES]
    return running + [
        (reference, reference.settings()) for reference in references if reference.suits(training)
    ], skipped


def check(training: Training, settings: Settings) -> None:
    if not training.folds:
        raise InputError(say("Methods are compared on rows they did not see. Use 2 or more folds."), "validation.folds")
    entrants(training, settings)


def seconds(training: Training, settings: Settings) -> float:
    running, _ = entrants(training, settings)
    return sum(costs.fitting_seconds(method, training, own) for method, own in running)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    running, skipped = entrants(training, settings)
    ends = yield from together([contained(cross_validate(method, training, own, seed)) for method, own in running])
    entries, failed = [], {}
    for (method, own), end in zip(running, ends, strict=True):
        if end.value is None:
            failed[method.name] = end.error or ""
        else:
            entries.append(Entry.of(method, own.model_dump(mode="json"), end.value, end.cpu_seconds))
    if not entries:
        raise InputError(say("Every method failed. The first said: {error}", error=next(iter(failed.values()))))
    if blended := blend.blend_of({entry.name: entry.fit.default for entry in entries}, training):
        entries.append(Entry.of(blend.METHOD, {}, blended, sum(entry.metrics["cpu_seconds"] for entry in entries)))
    board = Leaderboard(entries, failed, skipped)
    return Fit.among(board.variants(), board.recommended.name)


def _example() -> Example:
    borrowed = methods.find("pca-ann").example
    assert borrowed
    return replace(borrowed, job={**borrowed.job, "params": {"settings": {"brb": {"effort": "quick"}}}})


METHOD: Method[Settings] = Method(
    name="compare",
    title=say("Comparison of methods"),
    task=say("Find the best method"),
    about=say(
        "Tries every method that suits the table on the same folds, beside a linear model, a forest and boosting, "
        "blends the best, and recommends the simplest that is about as good as the best."
    ),
    source=say("The one-standard-error rule of Breiman, Friedman, Olshen and Stone 1984."),
    settings=Settings,
    predictor=Predictor,
    check=check,
    seconds=seconds,
    plan=plan,
    example=_example(),
    entrants=lambda training, settings: len(entrants(training, settings)[0]),
    learns_gaps=lambda settings: False,
    validates_itself=True,
)
