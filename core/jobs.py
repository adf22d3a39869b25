"""A job: a method, a table and the user's choices, checked and turned into one plan."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from riskmill.core import costs, methods
from riskmill.core.directions import Direction
from riskmill.core.encoding import Target, Training
from riskmill.core.errors import InputError, listing, parse, unknown
from riskmill.core.folds import Validation
from riskmill.core.methods import Fit
from riskmill.core.outcome import Outcome, conclude
from riskmill.core.plans import Plan, whole_if_quick
from riskmill.core.tables import Table
from riskmill.core.trends import in_time_order
from riskmill.core.validation import HeldOut, cross_validate

FEWEST_ROWS = 5
NARROWEST_TARGET = 1e-50
"""Errors are squared, and the spread of those squares is taken, which underflows for a much narrower target."""


class JobSpec(BaseModel, extra="forbid"):
    """What to do with a table."""

    method: str = Field(examples=list(methods.REGISTRY))
    target: str | None = Field(None, description="The column to predict. Rows without a value are scored.")
    indicators: list[str] | None = Field(None, description="By default, all other indicator columns.")
    directions: str | dict[str, str] = Field(
        "auto",
        description="Where each indicator is riskiest: higher, lower, near 7, away 6.5..8.5, free or auto. "
        "One value applies to all, and the key * to all that are not named.",
    )
    params: dict[str, Any] = Field({}, description="The method's settings.")
    validation: Validation = Validation()
    seed: int = Field(0, ge=0, lt=2**32)


def directions_by_name(directions: str | Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Give each indicator its direction, refusing words and names that are not known."""
    given = {"*": directions} if isinstance(directions, str) else directions
    full = dict.fromkeys(names, given.get("*", "auto"))
    for name, words in given.items():
        Direction.parse(words)
        if name in full:
            full[name] = words
        elif name != "*":
            raise unknown("indicator", name, full, "directions")
    return full


class Job:
    """A job that is ready to run. Building one raises `InputError` for anything that would stop it."""

    def __init__(self, table: Table, spec: JobSpec) -> None:
        self.table, self.spec = table, spec
        self.method = methods.find(spec.method)
        self.settings = parse(self.method.settings, spec.params, "params")
        target = self._target()
        y = target.encode(table.frame[target.name]) if target else np.full(len(table.frame), np.nan)
        self.learned_from = ~np.isnan(y) | (target is None)
        rows = slice(None) if self.learned_from.all() else self.learned_from
        frame = table.frame.loc[rows, self._indicators()]
        if frame.shape[1] > len(frame):
            frame = frame.copy()  # This joins the columns into blocks, and pandas has a price for each block.
        training = Training(frame, y[rows], target, self._directions(frame))
        if target is None and self.method.label:
            training = self.method.label(training, self.settings)
        if training.target:
            self._check_targets(training.target, training.y)
            training = replace(training, folds=spec.validation.folds, groups=self._groups())
        self.method.check(training, self.settings)
        self._training = training

    @cached_property
    def training(self) -> Training:
        """The rows to learn from, and how to split them."""
        training, ordered = self._training, self.spec.validation.ordered
        if ordered is None and training.folds and training.groups is None:
            ordered = in_time_order(training)
        return replace(training, ordered=True) if ordered else training

    @property
    def seconds(self) -> float:
        """A rough estimate of the whole job's CPU time."""
        return costs.fitting_seconds(self.method, self._training, self.settings) + costs.result_seconds(self.table)

    @property
    def megabytes(self) -> float:
        """A rough estimate of the memory that a worker needs."""
        return costs.megabytes(self.table, self._training, self.method.entrants(self._training, self.settings))

    def plan(self) -> Plan[Outcome]:
        """Return the job's whole plan: the fit, its validation and the result."""
        return conclude(self, *(yield from whole_if_quick(self._fit, self.seconds)))

    def provenance(self) -> dict[str, Any]:
        """Return every choice, defaults included, and the table's hash."""
        return self.spec.model_dump(mode="json") | {
            "indicators": list(self._training.frame),
            "params": self.settings.model_dump(mode="json"),
            "table_sha256": self.table.sha256,
        }

    def _fit(self) -> Plan[tuple[Fit, HeldOut | None]]:
        if self.training.folds and not self.method.validates_itself:
            return (yield from cross_validate(self.method, self.training, self.settings, self.spec.seed))
        fit = yield from self.method.fit(self.training, self.settings, self.spec.seed)
        return fit, fit.held_out

    def _directions(self, frame: pd.DataFrame) -> dict[str, str]:
        directions = directions_by_name(self.spec.directions, frame)
        for name, words in directions.items():
            if words != "auto" and not self.method.takes_directions:
                raise InputError(
                    f"{self.method.name} cannot honour a direction. Leave the directions out.", "directions"
                )
            if self.table.column(name).kind == "category" and words not in ("auto", "free"):
                directions[name] = "auto"  # One word for all does not speak of categories with no order.
                if isinstance(self.spec.directions, str) or name not in self.spec.directions:
                    continue
                raise InputError(
                    f"The categories of '{name}' have no order, so it cannot be riskiest when {words}. "
                    "Give their order, or make its direction free.",
                    "directions",
                )
        return directions

    def _target(self) -> Target | None:
        if self.spec.target is None and not self.method.needs_target(self.settings):
            return None
        if self.spec.target is None:
            raise InputError(
                f"{self.method.name} needs a target, the column to predict. Choose from {listing(self.table.frame)}.",
                "target",
            )
        column = self.table.usable(self.spec.target, "target")
        if column.kind == "category":
            raise InputError(
                f"The order of the grades in '{column.name}' is not known: {listing(column.categories or ())}. "
                f"Give their order, from the safest to the riskiest, as the grades of '{column.name}'.",
                "target",
            )
        return Target(name=column.name, grades=column.categories)

    @staticmethod
    def _check_targets(target: Target, y: np.ndarray) -> None:
        if len(y) < FEWEST_ROWS:
            raise InputError(
                f"Too few rows: {len(y)} have a value in '{target.name}', and at least {FEWEST_ROWS} must.",
                "target",
            )
        if y.min() == y.max():
            raise InputError(
                f"'{target.name}' is the same in every row, so there is nothing to learn. Choose another target.",
                "target",
            )
        if np.ptp(y) < NARROWEST_TARGET:
            raise InputError(
                f"'{target.name}' varies by less than {NARROWEST_TARGET:g}, too little to measure errors in. "
                "Give it in a smaller unit.",
                "target",
            )

    def _indicators(self) -> list[str]:
        spec, taken = self.spec, (self.spec.target, self.spec.validation.group)
        names = self.method.columns(self.settings) or spec.indicators
        if names is None:
            names = [c.name for c in self.table.columns if c.role == "indicator" and c.name not in taken]
        if spec.target in names:
            raise InputError(f"'{spec.target}' is the target. Take it out of the indicators.", "indicators")
        if not names:
            raise InputError("There is no indicator to learn from. Choose at least one column.", "indicators")
        return [self.table.usable(name, "indicators").name for name in dict.fromkeys(names)]

    def _groups(self) -> np.ndarray | None:
        name = self.spec.validation.group
        if name is None:
            return None
        cells = self.table.frame.loc[self.learned_from, self.table.column(name, "validation.group").name]
        groups, distinct = pd.factorize(cells, use_na_sentinel=False)
        if len(distinct) < 2:
            raise InputError(f"'{name}' has one value, so it cannot make folds.", "validation.group")
        return groups
