"""A running job in its MLflow run: its progress, its stage and its preview, all under `live/`.

What is new is judged by what the run holds, never by what was sent. So a crash or a second try repeats no point.
"""

import hashlib
import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime

import sqlalchemy as sa

from riskmill.core.report import charts
from riskmill.core.result import Chart
from riskmill.tracking import outbox
from riskmill.tracking.mlflow_run import Points, Run
from riskmill.tracking.schema import State, jobs
from riskmill.tracking.store import JobRecord

FOLDER, PROGRESS, STAGE_TAG = "live", "live/progress", "live/stage"
_DRAWN_TAG, _VERSION_TAG = "riskmill.drawn", "riskmill.version"


class Watch:
    """Puts each running job that has moved into the outbox, whose lease keeps its deliveries in order."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._seen: set[sa.Row] = set()

    def look(self) -> None:
        with self._engine.connect() as connection:
            running = sa.select(jobs.c.id, jobs.c.progress, jobs.c.touched_at).where(jobs.c.state == State.RUNNING)
            now = set(connection.execute(running))
        for row in now - self._seen:
            with self._engine.begin() as connection:
                outbox.note_change(connection, row.id)
        self._seen = now


def log(run: Run, job: JobRecord, engine: sa.Engine) -> None:
    """Log what has changed since the run last heard of the job."""
    with engine.connect() as connection:
        row = connection.execute(sa.select(jobs.c.version, jobs.c.preview).where(jobs.c.id == job.id)).first()
    if row is None:
        return
    tags = run.data.tags
    latest = {metric.key: (metric.step, metric.value) for metric in run.data.to_proto().metrics}
    if tags.get(_VERSION_TAG, row.version) != row.version:  # After an upgrade, the job has started again.
        clear(run)
        tags, latest = {}, {}
    chart = Chart(**row.preview) if row.preview else None
    readings = {PROGRESS: job.progress} | (dict(_readings(chart)) if chart else {})
    points = _news(readings, _curves(chart) if chart else {}, latest)
    wanted = {STAGE_TAG: str(job.stage), _VERSION_TAG: row.version}
    if chart:
        wanted[_DRAWN_TAG] = hashlib.sha256(chart.model_dump_json().encode()).hexdigest()[:10]
        if wanted[_DRAWN_TAG] != tags.get(_DRAWN_TAG):
            run.log_files({f"{FOLDER}/{chart.key}.svg": charts.draw(chart)})
    if points or wanted.items() - tags.items():
        run.log(datetime.now(UTC), points, tags=wanted)


def clear(run: Run) -> None:
    """Take out all that `log` has put in."""
    metrics = [name for name in run.data.metrics if name.startswith(f"{FOLDER}/")]
    run.withdraw(metrics, [FOLDER], [STAGE_TAG, _DRAWN_TAG, _VERSION_TAG])


def _news(readings: dict[str, float], curves: Points, latest: dict[str, tuple[int, float]]) -> Points:
    """Return the readings that have changed, at the next step, and the curves' points past those that are there."""
    step = 1 + max((latest[name][0] for name in readings if name in latest), default=-1)
    points = {name: [(step, value)] for name, value in readings.items() if latest.get(name, (0, None))[1] != value}
    for name, curve in curves.items():
        points[name] = [point for point in curve if name not in latest or point[0] > latest[name][0]]
    return {name: finite for name, own in points.items() if (finite := [p for p in own if math.isfinite(p[1])])}


def _readings(chart: Chart) -> Iterator[tuple[str, float]]:
    """Give each named point's height, and the lowest of a chart's cells."""
    if cells := [z for series in chart.series for z in series.z or ()]:
        yield _name(chart.z_label, "lowest"), min(cells)
    for series in chart.series:
        names = series.variants or (chart.x_names and [chart.x_names[int(x)] for x in series.x])
        if names and series.style in ("line", "points", "bars"):
            yield from ((_name(chart.y_label, name), y) for name, y in zip(names, series.y, strict=True))


def _curves(chart: Chart) -> Points:
    return {
        _name(chart.y_label, series.name): list(zip(map(int, series.x), series.y, strict=True))
        for series in chart.series
        if series.style == "curve"
    }


def _name(measure: str, of: str) -> str:
    """Name a metric by its measure too, since a job's previews may measure different things."""
    return "/".join([FOLDER, *(re.sub(r"\W+", "_", part).strip("_").lower()[:100] or "_" for part in (measure, of))])
