"""A finished job in its MLflow run: the served variant's metrics, files and model, and the child runs."""

import re
import tempfile
from pathlib import Path
from typing import Any

from riskmill.core.jobs.finished import MODEL, RESULT, Finished, model_file
from riskmill.core.report import charts, spreadsheets
from riskmill.core.result import Result
from riskmill.tracking import pyfunc
from riskmill.tracking.mlflow_run import Run, as_params, milliseconds, single
from riskmill.tracking.mlflow_server import JOB_TAG, MODEL_TAG, PARENT_TAG, VARIANT_TAG
from riskmill.tracking.store import JobRecord, Store

_MODEL_FOLDER = "model"
"""The run has the model among its own files too, so that runs:/RUN/model finds it whatever the job is named."""


def model_name(job: JobRecord) -> str:
    """Return the job's title, less the characters that MLflow refuses in a model's name or misreads in its URI."""
    return re.sub(r"""[/:.%"'?#\\]""", "_", job.title)


def log(run: Run, job: JobRecord, finished: Finished, store: Store) -> None:
    """Log the variant that the job serves, in place of any other."""
    served, tags = finished.resolve(job.variant), run.data.tags
    if not run.is_open and tags.get(VARIANT_TAG) == served and MODEL_TAG in tags:
        return
    assert job.ended_at
    run.client.set_tag(run.id, VARIANT_TAG, "changing")
    if not run.is_open or VARIANT_TAG in tags:
        _withdraw(run, finished)
    result, model = finished.result(served), finished.model(served).model_dump_json().encode()
    others = [model_file(choice.id) for choice in result.variants if result.choice]
    run.log_files(_files(result) | {MODEL: model} | {name: store.file(job.id, name) for name in others})
    model_id = _log_model(run, job, result, model)
    run.log(job.ended_at, single(result.metrics), model_id=model_id)
    if result.history:
        run.log(job.ended_at, result.history)
    _log_children(run, job, result)
    run.log(job.ended_at, tags={MODEL_TAG: model_id, VARIANT_TAG: served})


def _withdraw(run: Run, finished: Finished) -> None:
    """Remove whatever any variant may have logged, and nothing that a user added."""
    results = [finished.outline(choice.id) for choice in finished.default.variants]
    metrics = {name for result in results for name in (*result.metrics, *result.history)}
    names = {RESULT, MODEL, _MODEL_FOLDER}
    names |= {f"{sheet.key}.csv" for result in results for sheet in result.tables}
    names |= {f"{chart.key}.svg" for result in results for chart in result.charts[:1]}
    run.withdraw(metrics, names, [MODEL_TAG], model=True)


def _files(result: Result) -> dict[str, bytes]:
    return (
        {RESULT: result.model_dump_json().encode()}
        | {f"{sheet.key}.csv": spreadsheets.sheet_csv(sheet) for sheet in result.tables}
        | {f"{chart.key}.svg": charts.draw(chart) for chart in result.charts[:1]}
    )


def _log_model(run: Run, job: JobRecord, result: Result, model: bytes) -> str:
    from mlflow.entities import LoggedModelOutput

    params: dict[str, Any] = {"method": job.spec["method"], **result.provenance.get("params", {})}
    if result.choice:
        params |= {"variant": result.variant, "variant_label": result.choice.label}
        own = next((child.params for child in result.children if child.name == result.choice.label), {})
        params |= {f"variant.{name}": value for name, value in own.items()}
    tags = {JOB_TAG: job.id, VARIANT_TAG: result.variant}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, MODEL).write_bytes(model)
        pyfunc.save(Path(folder, MODEL), Path(folder, "logged"))
        logged = run.client.create_logged_model(
            run.info.experiment_id, model_name(job), run.id, tags, as_params(params)
        )
        run.client.log_model_artifacts(logged.model_id, str(Path(folder, "logged")))
        run.client.log_artifacts(run.id, str(Path(folder, "logged")), _MODEL_FOLDER)
    run.client.finalize_logged_model(logged.model_id, "READY")
    run.client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, 0)])
    return logged.model_id


def _log_children(run: Run, job: JobRecord, result: Result) -> None:
    from mlflow.entities import ViewType

    if not result.children:
        return
    assert job.ended_at
    client, experiment_id = run.client, run.info.experiment_id
    found = client.search_runs([experiment_id], f"tags.`{PARENT_TAG}` = '{run.id}'", ViewType.ALL)
    made = {each.info.run_name: each for each in found}
    for child in result.children:
        entity = made.get(child.name) or client.create_run(
            experiment_id, run.info.start_time, {PARENT_TAG: run.id}, child.name
        )
        own = Run(client, run.rest, entity.info, entity.data)
        if own.is_open and own.info.lifecycle_stage != "deleted":
            own.log(job.ended_at, single(child.metrics), child.params, {"error": child.error})
            client.set_terminated(own.id, "FAILED" if child.error else "FINISHED", milliseconds(job.ended_at))
