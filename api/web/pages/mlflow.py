"""The ways from the pages into MLflow: the table of runs, a job's run, and the model registry."""

from urllib.parse import quote

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from riskmill.api.web.context import service
from riskmill.api.web.pages import pages
from riskmill.api.web.schemas import Registration
from riskmill.core.errors import parse
from riskmill.core.result.messages import say
from riskmill.tracking.mlflow_rest import MlflowAway


def _link(place: str) -> str:
    """Link to a page of MLflow in its view for model training. Its default is the one for language models."""
    return f"{url_for('mlflow.forward')}#{place}?workflowType=machine_learning"


def _wait(words: str) -> ResponseReturnValue:
    return render_template("mlflow_wait.html", words=words), {"Refresh": "2"}


@pages.get("/runs")
def mlflow_runs() -> ResponseReturnValue:
    try:
        experiment_id = service().mlflow.experiment()
    except MlflowAway:
        return _wait(say("MLflow is starting or is away. The table of runs opens here as soon as it answers."))
    return redirect(_link(f"/experiments/{experiment_id}/runs"))


@pages.get("/jobs/<job_id>/mlflow")
def mlflow_run(job_id: str) -> ResponseReturnValue:
    record = service().store.job(job_id)
    if record.mlflow_run_id is None:
        return _wait(say("MLflow has not received this job yet. Its run opens here as soon as it has."))
    return redirect(_link(f"/experiments/{record.mlflow_experiment_id}/runs/{record.mlflow_run_id}"))


@pages.post("/jobs/<job_id>/register")
def register(job_id: str) -> str:
    made = service().register(job_id, parse(Registration, {"name": request.form.get("name", "")}).name)
    link = _link(f"/models/{quote(made.name, safe='')}/versions/{made.version}")
    return render_template("registered.html", made=made, link=link)
