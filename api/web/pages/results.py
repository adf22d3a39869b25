"""A finished job's page, and the parts of it that are fetched again: a page of a table, a what-if answer."""

from functools import lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
from flask import Response, render_template, request, send_file
from markupsafe import Markup

from riskmill.api.service import Service
from riskmill.api.web.context import service
from riskmill.api.web.pages import pages
from riskmill.core.errors import InputError
from riskmill.core.model import Model
from riskmill.core.ranking import RANKED, Ranking
from riskmill.core.result import Sheet
from riskmill.core.tables import read_row
from riskmill.tracking.store import JobRecord, NotFound

ROWS_PER_PAGE = 12


def _choice(owner: Service, job: JobRecord, size: int | None) -> dict[str, int]:
    name = owner.size_name(job)
    return {name: size} if name and size else {}


def _viewed(job: JobRecord) -> tuple[int | None, Model]:
    """Return the size and the model that the page is about: the one asked for, else the one served."""
    size = request.args.get("size", job.size, int)
    return size, service().model(job.id, _choice(service(), job, size))


@lru_cache(4)
def _ranking(owner: Service, job_id: str, size: int | None, key: str) -> Ranking:
    job = owner.store.job(job_id)
    table, target = owner.table(job.dataset), job.spec["target"]
    to_score = table.frame[target].isna().to_numpy() if target else np.zeros(len(table.frame), bool)
    return Ranking(owner.model(job_id, _choice(owner, job, size)), table, to_score == (key == "scored"))


def _sheets(job: JobRecord, model: Model) -> dict[str, Sheet]:
    return {
        sheet.key: sheet
        for sheet in (*service().result(job.id).tables, *model.predictor.tables(model.encoder, model.target))
    }


def _table(
    job: JobRecord,
    sheet: Sheet,
    size: int | None,
    model: Model,
    page: int = 0,
    sort: int | None = None,
    down: bool = False,
) -> Markup:
    """Render one page of a table, sorted by the column numbered `sort`."""
    part = slice(page * ROWS_PER_PAGE, (page + 1) * ROWS_PER_PAGE)
    sort = sort if sort in range(len(sheet.columns)) else None
    if sheet.key in RANKED:
        ranking = _ranking(service(), job.id, size, sheet.key)
        total, shown = len(ranking), ranking.sheet(sheet.key, part, None if sort is None else sheet.columns[sort], down)
    else:
        rows = sheet.rows if sort is None else sorted(sheet.rows, key=lambda row: _sort_key(row[sort]), reverse=down)
        total, shown = len(rows), sheet.model_copy(update={"rows": rows[part]})
    state = {"size": size, "page": page, "sort": sort, "down": int(down)}
    return Markup(
        render_template(
            "sheet.html", job=job, sheet=shown, total=total, part=part, state=state, grades=model.target.grades or []
        )
    )


def _sort_key(cell: Any) -> tuple[int, Any]:
    return (2, 0) if cell is None else (int(isinstance(cell, str)), cell)


def result_page(job: JobRecord) -> str:
    result, (size, model), size_name = service().result(job.id), _viewed(job), service().size_name(job)
    sheets, own = _sheets(job, model), [sheet.key for sheet in model.predictor.tables(model.encoder, model.target)]
    first = next(key for key in RANKED if key in sheets)
    riskiest = service().table(job.dataset).frame.iloc[_ranking(service(), job.id, size, first).rows[0]]
    default = int(result.metrics.get(size_name or "", 0))
    return render_template(
        "result.html",
        job=job,
        result=result,
        model=model,
        sheets=sheets,
        own=own,
        ranked=[key for key in RANKED if key in sheets],
        table=lambda key: _table(job, sheets[key], size, model),
        sizes={"name": size_name, "viewed": size or default, "served": job.size or default, "default": default},
        choice=_choice(service(), job, size),
        riskiest=riskiest.astype(object).where(riskiest.notna(), None).to_dict(),
        command=service().command(job.id),
        workers=service().store.units_by_worker(job.id),
    )


@pages.get("/jobs/<job_id>/tables/<key>")
def sheet(job_id: str, key: str) -> Markup:
    job = service().store.job(job_id)
    size, model = _viewed(job)
    if key not in (sheets := _sheets(job, model)):
        raise NotFound(f"There is no table '{key}' in this job.")
    page, sort = max(request.args.get("page", 0, int), 0), request.args.get("sort", type=int)
    return _table(job, sheets[key], size, model, page, sort, request.args.get("down") == "1")


@pages.post("/jobs/<job_id>/what-if")
def what_if(job_id: str) -> str:
    _, model = _viewed(service().store.job(job_id))
    cells = {
        each.name: request.form.get(f"cell.{n}", "").strip() or "NA" for n, each in enumerate(model.encoder.indicators)
    }
    try:
        (answer,) = model.explain(model.rows_of(read_row(cells)))
    except InputError as error:
        return render_template("what_if.html", error=error)
    return render_template("what_if.html", answer=answer, model=model, grades=model.target.grades or [])


@pages.get("/score")
def score() -> str:
    return render_template("score.html")


@pages.get("/plotly.min.js")
def plotly() -> Response:
    return send_file(str(files("plotly") / "package_data" / "plotly.min.js"), max_age=86_400)
