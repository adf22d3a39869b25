"""The `compare` method, as the registry sees it."""

from collections.abc import Iterable
from dataclasses import replace
from types import ModuleType

from riskmill.core import methods
from riskmill.core.assessment.settings import IndexSettings
from riskmill.core.compare import with_target, without_target
from riskmill.core.compare.settings import NAME, Settings
from riskmill.core.data.training import Training
from riskmill.core.methods import Example, Method, Predictor
from riskmill.core.result.messages import say
from riskmill.core.weighting.unused import unused_in_system


def _way(training: Training) -> ModuleType:
    return with_target if training.target else without_target


def _unused(training: Training, settings: Settings) -> Iterable[str]:
    if training.target:
        return IndexSettings.model_fields.keys() - {"preset"}
    return ["effort", *unused_in_system(training, settings)]


def _example() -> Example:
    borrowed = methods.find("pca-ann").example
    assert borrowed
    return replace(borrowed, job={**borrowed.job, "params": {"effort": "quick"}})


METHOD: Method[Settings] = Method(
    name=NAME,
    title=say("Comparison of methods"),
    task=say("Find the best method"),
    about=say(
        "Tries every method that suits the table. With a target it recommends the simplest that is about as good as "
        "the best, on unseen rows. Without one it shows where the methods agree."
    ),
    source=say("The one-standard-error rule of Breiman, Friedman, Olshen and Stone 1984."),
    settings=Settings,
    unused=_unused,
    predictor=Predictor,
    check=lambda training, settings: _way(training).check(training, settings),
    seconds=lambda training, settings: _way(training).seconds(training, settings),
    plan=lambda training, settings, seed: _way(training).plan(training, settings, seed),
    needs_target=lambda settings: False,
    example=_example(),
    entrants=lambda training, settings: len(_way(training).entrants(training, settings)[0]),
    learns_gaps=lambda settings: False,
    takes_votes=True,
    situations=("outcomes", "scores", "indicators"),
    validates_itself=True,
)
