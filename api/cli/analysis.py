"""Commands that work on a table."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from riskmill.api.cli.options import FILE, JobCommand, job_fields, job_options
from riskmill.api.cli.tables import inspect, reading_of, reading_options
from riskmill.core.errors import RiskmillError, parse

_out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="riskmill-out",
    show_default=True,
    help="The folder for the result, model, report and workbook.",
)


@click.command(cls=JobCommand)
@job_options
@reading_options
@_out
def run(method: str, file: Path, out: Path, **options: Any) -> None:
    """Run a job in this process, with no service."""
    from riskmill.api.cli.terminal import progress
    from riskmill.core import plans
    from riskmill.core.jobs import Job, JobSpec
    from riskmill.core.report import html, spreadsheets
    from riskmill.core.tables import read_file

    job = Job(read_file(file, reading_of(options)), parse(JobSpec, job_fields(method, options) | {"method": method}))
    out.mkdir(parents=True, exist_ok=True)
    with progress() as show:
        outcome = plans.run(job.plan(), os.cpu_count() or 1, show)
    result = outcome.result
    renderings = {
        "report.html": html.report(result),
        "tables.xlsx": spreadsheets.result_workbook(result),
        "predictions.csv": spreadsheets.csv_file(outcome.model.annotate(job.table)),
    }
    _finish(outcome.files() | renderings, out)


@click.command(cls=JobCommand)
@job_options
@reading_options
@_out
def submit(method: str, file: Path, out: Path, **options: Any) -> None:
    """Run a job on the service at RISKMILL_URL."""
    from riskmill.api.cli.terminal import progress
    from riskmill.api.client import Client

    with Client() as client:
        dataset = client.upload(file, **reading_of(options).model_dump(exclude_defaults=True))
        job_id = client.submit(method, dataset["id"], **job_fields(method, options))["id"]
        click.echo(f"{client.url}/jobs/{job_id}", err=True)
        with progress() as show:
            job = client.wait(job_id, report=lambda job: show(job["progress"]))
        if job["state"] != "succeeded":
            raise RiskmillError(job["error"] or "The job was cancelled.")
        names = ("model.json", "report.html", "tables.xlsx", "predictions.csv")
        files = {name: client.download(job_id, name) for name in names}
        _finish(files | {"result.json": client.download(job_id, "result")}, out)


@click.command()
@click.argument("model", type=FILE)
@click.argument("file", type=FILE)
@reading_options
def predict(model: Path, file: Path, **options: Any) -> None:
    """Score the rows of FILE with a model.json, and print them as CSV."""
    from riskmill.core.model import Model
    from riskmill.core.report import spreadsheets
    from riskmill.core.tables import read_file

    click.echo(spreadsheets.csv_text(Model.load(model).annotate(read_file(file, reading_of(options)))), nl=False)


def _finish(files: Mapping[str, bytes], out: Path) -> None:
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    result = json.loads(files["result.json"])
    click.echo(
        "\n".join(
            [
                *result["summary"],
                *filter(None, [result["verdict"]]),
                *result["notices"],
                f"The report is {out / 'report.html'}",
            ]
        )
    )


COMMANDS = [inspect, run, submit, predict]
