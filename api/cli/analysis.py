"""Commands that work on a table."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from riskmill.api.cli.options import FILE, JobCommand, job_fields, job_options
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
@_out
def run(method: str, file: Path, out: Path, **options: Any) -> None:
    """Run a job in this process, with no service."""
    from riskmill.core import plans
    from riskmill.core.jobs import Job, JobSpec
    from riskmill.core.report import html, spreadsheets
    from riskmill.core.tables import read

    job = Job(read(file.read_bytes()), parse(JobSpec, job_fields(options) | {"method": method}))
    out.mkdir(parents=True, exist_ok=True)
    with _progress() as show:
        outcome = plans.run(job.plan(), os.cpu_count() or 1, show)
    result = outcome.result
    renderings = {
        "report.html": html.report(result),
        "tables.xlsx": spreadsheets.result_workbook(result),
        "predictions.csv": spreadsheets.csv_file(outcome.model.annotate(job.table.frame)),
    }
    _finish(outcome.files() | renderings, out)


@click.command(cls=JobCommand)
@job_options
@_out
def submit(method: str, file: Path, out: Path, **options: Any) -> None:
    """Run a job on the service at RISKMILL_URL."""
    from riskmill.api.client import Client

    with Client() as client:
        job_id = client.submit(method, client.upload(file)["id"], **job_fields(options))["id"]
        click.echo(f"{client.url}/jobs/{job_id}", err=True)
        with _progress() as show:
            job = client.wait(job_id, report=lambda job: show(job["progress"]))
        if job["state"] != "succeeded":
            raise RiskmillError(job["error"] or "The job was cancelled.")
        names = ("model.json", "report.html", "tables.xlsx", "predictions.csv")
        files = {name: client.download(job_id, name) for name in names}
        _finish(files | {"result.json": client.download(job_id, "result")}, out)


@click.command()
@click.argument("model", type=FILE)
@click.argument("file", type=FILE)
def predict(model: Path, file: Path) -> None:
    """Score the rows of FILE with a model.json, and print them as CSV."""
    from riskmill.core.model import Model
    from riskmill.core.report import spreadsheets
    from riskmill.core.tables import read

    click.echo(spreadsheets.csv_text(Model.load(model).annotate(read(file.read_bytes()).frame)), nl=False)


@contextmanager
def _progress() -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal, and yield the function that moves it to a share."""
    with click.progressbar(length=1000, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda done: bar.update(int(1000 * done) - bar.pos)


def _finish(files: Mapping[str, bytes], out: Path) -> None:
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    result = json.loads(files["result.json"])
    click.echo("\n".join([*result["summary"], *result["notices"], f"The report is {out / 'report.html'}"]))


COMMANDS = [run, submit, predict]
