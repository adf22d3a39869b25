"""A job: a method, a table and the user's choices, checked and turned into one plan."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core import methods
from riskmill.core.data.grade_order import ordered_by_directions
from riskmill.core.data.targets import Target, target_of
from riskmill.core.data.time_order import in_time_order
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, parse
from riskmill.core.evaluation.cross_validation import cross_validate
from riskmill.core.jobs import costs
from riskmill.core.jobs.columns import choose_columns
from riskmill.core.jobs.outcome import Circumstances, Outcome, conclude
from riskmill.core.jobs.spec import JobSpec
from riskmill.core.methods import Fit
from riskmill.core.plans import Plan, whole_if_quick
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import Table
from riskmill.core.tables.grades import natural_order

FEWEST_ROWS = 5
NARROWEST_TARGET = 1e-50
"""Errors are squared, and the spread of those squares is taken, which underflows for a much narrower target."""


class Job:
    """A job that is ready to run. Building one raises `InputError` for anything that would stop it."""

    def __init__(self, table: Table, spec: JobSpec) -> None:
        self.table, self.spec = table, spec
        self.method = methods.find(spec.method)
        self.settings = parse(self.method.settings, spec.params, "params")
        target = self._target()
        y = target.encode(table.frame[target.name]) if target else np.full(len(table.frame), np.nan)
        self._learned_from = ~np.isnan(y) | (target is None)
        rows = slice(None) if self._learned_from.all() else self._learned_from
        columns = choose_columns(table, spec, self.method, self.settings)
        self._notices = list(columns.notices)
        frame = columns.frame.loc[rows]
        if frame.shape[1] > len(frame):
            frame = frame.copy()  # This joins the columns into blocks, and pandas has a price for each block.
        training = Training(frame, y[rows], target, columns.directions, table.notations)
        if not self._learned_from.all():
            training = replace(training, to_score=columns.frame[~self._learned_from])
        if target and table.column(target.name).ambiguous:
            training = self._with_settled_grades(training)
        if target is None and self.method.label:
            training = replace(self.method.label(training, self.settings), labelled_by_method=True)
        if training.target:
            self._check_targets(training.target, training.y)
            target = self.method.rescale(training.target, self.settings)
            training = replace(training, target=target, folds=spec.validation.folds, groups=self._groups())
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
        fit = yield from whole_if_quick(self._fit, self.seconds)
        found_order = self.training.ordered and self.spec.validation.ordered is None
        circumstances = Circumstances(
            self.method, self.table, self.training, self.provenance(), found_order, self._notices
        )
        return conclude(fit, circumstances)

    def provenance(self) -> dict[str, Any]:
        """Return every choice, defaults included, and the table's hash."""
        return self.spec.model_dump(mode="json") | {
            "indicators": list(self._training.frame),
            "params": self.settings.model_dump(mode="json"),
            "table_sha256": self.table.sha256,
        }

    def _fit(self) -> Plan[Fit]:
        if self.training.folds and not self.method.validates_itself:
            return cross_validate(self.method, self.training, self.settings, self.spec.seed)
        return self.method.fit(self.training, self.settings, self.spec.seed)

    def _with_settled_grades(self, training: Training) -> Training:
        """Let the stated directions say which end of the grades is the riskiest, or else ask."""
        name, grades = training.target_name, training.grades or []
        settled = ordered_by_directions(training) if len(training.y) >= FEWEST_ROWS else None
        if settled is None:
            raise InputError(
                say(
                    "In '{name}', either '{first}' or '{last}' could be the riskiest grade. Give the order of its "
                    "grades, the safest first: {falling} if '{first}' is the riskiest, or {rising} if '{last}' is.",
                    name=name,
                    first=grades[0],
                    last=grades[-1],
                    falling=",".join(reversed(grades)),
                    rising=",".join(grades),
                ),
                "target",
            )
        self._notices.append(say("The order of the grades in '{name}' follows from the stated directions.", name=name))
        return settled

    def _target(self) -> Target | None:
        if self.spec.target is None and not self.method.needs_target(self.settings):
            return None
        if self.spec.target is None:
            raise InputError(
                say(
                    "{method} needs a target, the column to predict. Choose from {names}.",
                    method=self.method.name,
                    names=listing(self.table.frame),
                ),
                "target",
            )
        column = self.table.usable(self.spec.target, "target")
        if column.kind == "category" and (order := natural_order(column.categories or (), graded=True)):
            return target_of(column.name, order.grades)
        if column.kind == "category":
            raise InputError(
                say(
                    "The order of the grades in '{name}' is not known: {grades}. "
                    "Give their order, from the safest to the riskiest, as the grades of '{name}'.",
                    name=column.name,
                    grades=listing(column.categories or ()),
                ),
                "target",
            )
        return target_of(column.name, column.categories)

    @staticmethod
    def _check_targets(target: Target, y: np.ndarray) -> None:
        if len(y) < FEWEST_ROWS:
            raise InputError(
                say(
                    "Too few rows: {count} have a value in '{name}', and at least {fewest} must.",
                    count=len(y),
                    name=target.name,
                    fewest=FEWEST_ROWS,
                ),
                "target",
            )
        if y.min() == y.max():
            raise InputError(
                say(
                    "'{name}' is the same in every row, so there is nothing to learn. Choose another target.",
                    name=target.name,
                ),
                "target",
            )
        if np.ptp(y) < NARROWEST_TARGET:
            raise InputError(
                say(
                    "'{name}' varies by less than {least:g}, too little to measure errors in. "
                    "Give it in a smaller unit.",
                    name=target.name,
                    least=NARROWEST_TARGET,
                ),
                "target",
            )

    def _groups(self) -> np.ndarray | None:
        name = self.spec.validation.group
        if name is None:
            return None
        cells = self.table.frame.loc[self._learned_from, self.table.column(name, "validation.group").name]
        groups, distinct = pd.factorize(cells, use_na_sentinel=False)
        if len(distinct) < 2:
            raise InputError(say("'{name}' has one value, so it cannot make folds.", name=name), "validation.group")
        return groups
