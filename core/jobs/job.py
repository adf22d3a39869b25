"""A job: a method, a table and the user's choices, checked and turned into one plan."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core import methods
from riskmill.core.data.grade_order import ordered_by_directions
from riskmill.core.data.time_order import in_time_order
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, parse
from riskmill.core.evaluation.cross_validation import cross_validate
from riskmill.core.jobs import costs
from riskmill.core.jobs.arranged import arrange
from riskmill.core.jobs.outcome import Circumstances, Outcome, conclude
from riskmill.core.jobs.spec import JobSpec
from riskmill.core.jobs.target import FEWEST_ROWS, check_outcomes, choose_target
from riskmill.core.jobs.users_test import UsersTest
from riskmill.core.methods import Fit
from riskmill.core.plans import Plan, whole_if_quick
from riskmill.core.result.messages import say
from riskmill.core.tables import Table

_CHANGING_VALUES = {"sheet", "header_rows", "missing", "not_missing", "grades"}
"""The parts of a reading by which one file can give different jobs."""


class Job:
    """A job that is ready to run. Building one raises `InputError` for anything that would stop it.

    `test` is the table that `spec.validation.test` names.
    """

    def __init__(self, table: Table, spec: JobSpec, test: Table | None = None) -> None:
        self.table, self.spec = table, spec
        self.method = methods.find(spec.method)
        self.settings = parse(self.method.settings, spec.params, "params")
        target, self._notices = choose_target(table, spec, self.method, self.settings)
        self._arranged = arrange(table, spec, self.method, self.settings)
        columns, arrangement = self._arranged.columns, self._arranged.arrangement
        y = target.encode(table.frame[target.name]) if target else np.full(len(columns.frame), np.nan)
        self._learned_from = ~np.isnan(y) | (target is None)
        rows = slice(None) if self._learned_from.all() else self._learned_from
        self._notices += columns.notices
        frame = columns.frame.loc[rows]
        if frame.shape[1] > len(frame):
            frame = frame.copy()  # This joins the columns into blocks, and pandas has a price for each block.
        training = Training(frame, y[rows], target, columns.directions, table.notations)
        votes = arrangement.votes if arrangement else None
        training = replace(training, row_names=self._arranged.row_names(spec.target), votes=votes)
        if not self._learned_from.all():
            training = replace(training, to_score=columns.frame[~self._learned_from])
        if target and table.column(target.name).ambiguous:
            training = self._with_settled_grades(training)
        if target is None and self.method.label:
            training = replace(self.method.label(training, self.settings), labelled_by_method=True)
        if training.target:
            check_outcomes(training.target, training.y)
            target = self.method.rescale(training.target, self.settings)
            training = replace(training, target=target, folds=spec.validation.folds, groups=self._groups())
        if spec.miss_cost is not None and not training.grades:
            fault = say("Only a target of grades has misses and false alarms. Leave the price of a miss out.")
            raise InputError(fault, "miss_cost")
        self._training = replace(training, miss_cost=spec.miss_cost)
        if self._arranged.responses is not None:  # A mean would hide one rater's impossible score.
            self.method.check(replace(self._training, to_score=self._arranged.responses), self.settings)
        self.method.check(self._training, self.settings)
        self._test = UsersTest.of(test, self._training) if test else None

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
            self.method,
            self.table,
            self.training,
            self.provenance(),
            found_order,
            self._notices,
            self._test,
            self._arranged,
        )
        return conclude(fit, circumstances)

    def provenance(self) -> dict[str, Any]:
        """Return every choice that has a say, defaults included, and the table's hash."""
        reading = self.table.reading.model_dump(include=_CHANGING_VALUES, exclude_defaults=True)
        if reading.get("header_rows") == [1]:
            del reading["header_rows"]
        unused = set() if self._training.target else {"validation", "target_kind"}
        return self.spec.model_dump(mode="json", exclude=unused) | {
            "indicators": list(self._training.frame),
            "params": self.method.used(self._training, self.settings),
            **({"reading": reading} if reading else {}),
            "table_sha256": self.table.sha256,
            **({"test_sha256": self._test.sha256} if self._test else {}),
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

    def _groups(self) -> np.ndarray | None:
        name = self.spec.validation.group
        if name is None:
            return None
        table = self._arranged.table
        cells = table.frame.loc[self._learned_from, table.column(name, "validation.group").name]
        groups, distinct = pd.factorize(cells, use_na_sentinel=False)
        if len(distinct) < 2:
            raise InputError(say("'{name}' has one value, so it cannot make folds.", name=name), "validation.group")
        return groups
