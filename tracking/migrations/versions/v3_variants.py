"""Jobs have variants in place of sizes, stages and errors are facts, and results are of format 2."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

_IN_RANKS = "An earlier riskmill ran this job. Its errors count grades as 1, 2, 3, whatever their names."
Json = dict[str, Any]
jobs = sa.table("jobs", *map(sa.column, ["id", "size", "variant", "stage", "error", "preview"]))
files = sa.table("files", sa.column("job_id"), sa.column("name"), sa.column("content", sa.LargeBinary))
outbox = sa.table("outbox", *map(sa.column, ["job_id", "revision", "failures", "due_at"]))


def upgrade() -> None:
    connection = op.get_bind()
    op.add_column("jobs", sa.Column("variant", sa.Text()))
    for job in connection.execute(sa.select(jobs.c.id, jobs.c.size, jobs.c.stage, jobs.c.error)).all():
        words = {"stage": json.dumps(job.stage), "error": None if job.error is None else json.dumps(job.error)}
        variant = None if job.size is None else _id(job.size)
        connection.execute(jobs.update().where(jobs.c.id == job.id).values(variant=variant, **words))
        if variant:
            _tell_mlflow(connection, job.id)
        _upgrade_result(connection, job.id)
    op.drop_column("jobs", "size")


def _id(size: int) -> str:
    return f"n_rules_{size}"


def _tell_mlflow(connection: sa.Connection, job_id: str) -> None:
    """Its run still shows the job's own choice."""
    connection.execute(outbox.delete().where(outbox.c.job_id == job_id))
    connection.execute(outbox.insert().values(job_id=job_id, revision=0, failures=0, due_at=0))


def _upgrade_result(connection: sa.Connection, job_id: str) -> None:
    own = files.c.job_id == job_id, files.c.name == "result.json"
    stored = connection.scalar(sa.select(files.c.content).where(*own))
    if stored is None:
        return
    result = _as_format_2(json.loads(stored))
    if "cv_accuracy" in result.get("metrics", {}):
        result["notices"] = [*result.get("notices", []), _IN_RANKS]
    connection.execute(files.update().where(*own).values(content=_encoded(result)))
    for point in result.get("front", []):
        if (variant := _id(point["n_rules"])) != result["variant"]:
            content = _encoded(_result_of(point, result))
            connection.execute(files.insert().values(job_id=job_id, name=f"results/{variant}.json", content=content))


def _as_format_2(result: Json) -> Json:
    """Add the format, the variants and the columns' keys. Sentences stay as the English that they were."""
    metrics = result.get("metrics", {})
    if front := result.get("front"):
        default = _id(int(metrics["n_rules"]))
        variants = [
            {"id": _id(point["n_rules"]), "label": f"{point['n_rules']} rules", "cv_rmse": point.get("cv_rmse")}
            for point in front
        ]
    else:
        default = _id(int(metrics["n_rules"])) if "n_rules" in metrics else "default"
        variants = [{"id": default, "label": "The model", "cv_rmse": metrics.get("cv_rmse")}]
    for chart in result.get("charts", []):
        if chart.pop("selects_size", False) and front:
            for series in chart["series"]:
                series["variants"] = [_id(int(size)) for size in series["x"]]
    for sheet in result.get("tables", []):
        sheet["keys"] = sheet["columns"]
    choices = [variant | {"default": variant["id"] == default} for variant in variants]
    return result | {"format": 2, "variant": default, "variants": choices}


def _result_of(point: Json, default: Json) -> Json:
    """Make another point's result from the few figures that were kept of it. Its rules and rows come from its model."""
    size, target = point["n_rules"], default["provenance"]["target"] or "risk"
    metrics = {"n_rules": size, "train_mse": point["mse"], "cv_rmse": point.get("cv_rmse")}
    summary = [f"{size} rules predict {target} with an error (mse) of {point['mse']:.4g} on the training rows."]
    if "cv_rmse" in point:
        summary.append(f"Their error on unseen rows is an RMSE of {point['cv_rmse']:.3g}.")
    return default | {
        "variant": _id(size),
        "verdict": None,
        "summary": summary,
        "notices": ["An earlier riskmill ran this job, and kept no more of this variant. Run it again for the rest."],
        "metrics": {name: value for name, value in metrics.items() if value is not None},
        "charts": [chart for chart in default["charts"] if chart["key"] == "front"],
        "tables": [sheet for sheet in default["tables"] if sheet["key"] in ("front", "directions", "runs")],
    }


def _encoded(result: Json) -> bytes:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode()
