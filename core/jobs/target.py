"""A job's target: a number, or grades in their order."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.data.targets import Grades, Number, Target
from riskmill.core.errors import InputError
from riskmill.core.jobs.spec import JobSpec
from riskmill.core.methods import Method
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import Column, Table
from riskmill.core.tables.grades import natural_order
from riskmill.core.tables.grid import text

FEWEST_ROWS = 5
NARROWEST_TARGET = 1e-50
"""Errors are squared, and the spread of those squares is taken, which underflows for a much narrower target."""

FEW_VALUES, ROWS_PER_VALUE, MOST_GRADES = 7, 3, 20


def choose_target(
    table: Table, spec: JobSpec, method: Method[Any], settings: BaseModel
) -> tuple[Target | None, list[str]]:
    """Return the target, if the job has one, and a notice if its kind was inferred."""
    if spec.target is None and not method.needs_target(settings):
        return None, []
    if spec.target is None:
        fault = say(
            "{method} needs a target, the column to predict. Choose from {names}.",
            method=method.name,
            names=listing(table.frame),
        )
        raise InputError(fault, "target")

    column, notation = table.usable(spec.target, "target"), table.notations[spec.target]
    if column.kind != "number":
        return Grades(name=column.name, grades=_order(column, spec), notation=notation), []
    values = _values_as_grades(table.frame[column.name], spec)
    names = method.name_grades(values, settings) if values else None
    if names is None:
        return Number(name=column.name, notation=notation), []
    codes = {text(value) or "": name for value, name in names.items() if text(value) != name}
    target = Grades(
        name=column.name, grades=list(names.values()), notation=notation.model_copy(update={"labels": codes})
    )
    notice = say(
        "'{name}' has only {count} values, so they were taken as grades, the highest as the riskiest. If not, give "
        "the order of its grades, or make its kind a number (target_kind).",
        name=column.name,
        count=len(values),
    )
    return target, [notice] if spec.target_kind == "auto" else []


def _order(column: Column, spec: JobSpec) -> list[str]:
    categories = column.categories or []
    if spec.target_kind == "number":
        raise InputError(
            say("'{name}' holds grades, not numbers. Leave its kind automatic.", name=column.name), "target_kind"
        )
    if column.kind == "grade":
        return categories
    if (order := natural_order(categories, graded=True)) and not order.ambiguous:
        return order.grades
    fault = say(
        "The order of the grades in '{name}' is not known: {grades}. "
        "Give their order, from the safest to the riskiest, as the grades of '{name}'.",
        name=column.name,
        grades=listing(categories),
    )
    raise InputError(fault, "target")


def _values_as_grades(column: pd.Series, spec: JobSpec) -> list[float]:
    """Return a column's rising values if they are to be grades: two, or a few whole numbers that each recur."""
    numbers = column.dropna().to_numpy()
    values = np.unique(numbers)
    if spec.target_kind == "grades" and len(values) > MOST_GRADES:
        fault = say(
            "'{name}' has {count:,} values, and there may be {most} grades. Merge some, or make its kind a number.",
            name=column.name,
            count=len(values),
            most=MOST_GRADES,
        )
        raise InputError(fault, "target_kind")
    are_few = len(values) <= min(FEW_VALUES, len(numbers) / ROWS_PER_VALUE) and (values == values.round()).all()
    is_graded = {"grades": True, "number": False, "auto": len(values) == 2 or are_few}[spec.target_kind]
    return values.tolist() if is_graded else []


def check_outcomes(target: Target, y: np.ndarray) -> None:
    """Refuse outcomes that nothing can be learned from."""
    if len(y) < FEWEST_ROWS:
        fault = say(
            "Too few rows: {count} have a value in '{name}', and at least {fewest} must.",
            count=len(y),
            name=target.name,
            fewest=FEWEST_ROWS,
        )
    elif y.min() == y.max():
        fault = say(
            "'{name}' is the same in every row, so there is nothing to learn. Choose another target.", name=target.name
        )
    elif np.ptp(y) < NARROWEST_TARGET:
        fault = say(
            "'{name}' varies by less than {least:g}, too little to measure errors in. Give it in a smaller unit.",
            name=target.name,
            least=NARROWEST_TARGET,
        )
    else:
        return
    raise InputError(fault, "target")
