"""A job's result as data. Pages, reports, workbooks and MLflow artefacts are renderings of it."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class Series(BaseModel):
    """One line or set of points in a chart."""

    name: str
    x: list[float]
    y: list[float]
    style: Literal["line", "curve", "points", "highlight", "guide"] = "line"


class Chart(BaseModel):
    """A chart of series on two numeric axes."""

    key: str
    title: str
    x_label: str
    y_label: str
    series: list[Series]


class Sheet(BaseModel):
    """A table of the result. `key` names its CSV file and its worksheet."""

    key: str
    title: str
    columns: list[str]
    rows: list[list[int | float | str | None]]
    note: str = ""


class Result(BaseModel):
    """What a job found."""

    summary: list[str] = Field([], description="The conclusion in plain sentences.")
    notices: list[str] = Field([], description="What the reader should know before relying on it.")
    metrics: dict[str, float] = {}
    front: list[dict[str, int | float]] = Field([], description="The best model of each size.")
    charts: list[Chart] = []
    tables: list[Sheet] = []
    history: dict[str, list[tuple[int, float]]] = Field({}, description="(step, value) during the search.")
    provenance: dict[str, Any] = Field({}, description="All that is needed to repeat the job.")
