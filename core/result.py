"""A job's result as data. Pages, reports, workbooks and MLflow artefacts are renderings of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

MOST_BARS = 30


class Series(BaseModel):
    """One line or set of points in a chart."""

    name: str
    x: list[float]
    y: list[float]
    z: list[float] | None = Field(None, description="For cells: the value that colours each.")
    style: Literal["line", "curve", "points", "highlight", "guide", "bars", "cells", "small cells"] = "line"


class Chart(BaseModel):
    """A chart of series on two numeric axes."""

    key: str
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    x_names: list[str] | None = Field(None, description="Words for x = 0, 1, 2 and so on.")
    y_range: tuple[float, float] | None = Field(None, description="Shown at least, so that charts compare.")
    z_label: str = ""
    small: bool = False
    logarithmic: bool = False
    selects_size: bool = Field(False, description="Each x is the size of one of the job's models.")

    @classmethod
    def bars(cls, key: str, title: str, y_label: str, names: Sequence[str], heights: Any) -> "Chart":
        """Chart a value for each name; of very many, the largest."""
        shown = np.sort(np.argsort(-np.abs(heights), kind="stable")[:MOST_BARS])
        series = Series(name=y_label, x=range(len(shown)), y=np.asarray(heights)[shown], style="bars")
        return cls(
            key=key, title=title, x_label="", y_label=y_label, x_names=[names[i] for i in shown], series=[series]
        )


class Sheet(BaseModel):
    """A table of the result. `key` names its CSV file and its worksheet."""

    key: str
    title: str
    columns: list[str]
    rows: list[list[int | float | str | None]]
    note: str = ""
    leading: bool = Field(False, description="Part of the conclusion; pages show it first.")
    detail: bool = Field(False, description="For the workbook; pages fold it away.")


class Child(BaseModel):
    """One of the methods that a job compared."""

    name: str
    params: dict[str, Any] = {}
    metrics: dict[str, float] = {}
    error: str | None = None


class Result(BaseModel):
    """What a job found."""

    method: str = ""
    about: str = ""
    source: str = ""
    verdict: str | None = Field(None, description="How far the model can be trusted on new rows.")
    summary: list[str] = Field([], description="The conclusion in plain sentences.")
    notices: list[str] = Field([], description="What the reader should know before relying on it.")
    reading: list[str] = Field([], description="What was left out of the table.")
    metrics: dict[str, float] = {}
    front: list[dict[str, int | float]] = Field([], description="The best model of each size.")
    charts: list[Chart] = []
    tables: list[Sheet] = []
    history: dict[str, list[tuple[int, float]]] = Field({}, description="(step, value) during the search.")
    children: list[Child] = []
    provenance: dict[str, Any] = Field({}, description="All that is needed to repeat the job.")


def rows_sheet(key: str, title: str, rows: pd.DataFrame, note: str = "") -> Sheet:
    """Turn rows of the user's table into a sheet, each led by its place in the file."""
    cells = rows.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    return Sheet(
        key=key,
        title=title,
        columns=[str(rows.index.name or "row"), *rows.columns],
        rows=[[place, *row] for place, row in zip(rows.index.tolist(), cells.tolist(), strict=True)],
        note=note,
    )


def side_by_side(titles: Sequence[str], results: Sequence[Result]) -> Sheet:
    """Set results' figures beside one another, and then the settings in which they differ."""

    def settings(result: Result) -> dict[str, str]:
        flat = {**result.provenance, **result.provenance.get("params", {}), "params": None}
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in flat.items()
        }

    def rows(parts: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
        return [
            [name, *(part.get(name) for part in parts)]
            for name in dict.fromkeys(name for part in parts for name in part)
        ]

    figures = sorted(rows([result.metrics for result in results]), key=lambda row: not row[0].startswith("cv_"))
    differing = [row for row in rows(list(map(settings, results))) if len(set(row[1:]) - {None}) > 1]
    verdicts = ["verdict", *(result.verdict or " ".join(result.summary) for result in results)]
    return Sheet(key="jobs", title="Side by side", columns=["", *titles], rows=[verdicts, *figures, *differing])
