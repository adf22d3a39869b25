"""Commands that work on a table in this process, with no service."""

import os
from pathlib import Path
from typing import Any

import click

from riskmill.api.cli.options import (
    FILE,
    JobCommand,
    charts_option,
    job_fields,
    job_options,
    json_option,
    out_option,
    pairs,
    variant_option,
)
from riskmill.api.cli.tables import inspect, reading_of, reading_options
from riskmill.core.errors import InputError, parse
from riskmill.core.result.languages import speaking, spoken
from riskmill.core.result.messages import render, say

_absent_option = click.option(
    "--allow-absent", is_flag=True, help="Score although a column is absent. Each row is then flagged."
)


@click.command(cls=JobCommand)
@click.argument("method")
@click.argument("file", type=FILE)
@job_options
@reading_options
@out_option
@charts_option
@variant_option
@json_option
def run(method: str, file: Path, out: Path, charts: str, variant: str | None, as_json: bool, **options: Any) -> None:
    """Run a job in this process, with no service."""
    from riskmill.api import repeat
    from riskmill.api.cli import terminal
    from riskmill.api.cli.files import files_of
    from riskmill.core import plans
    from riskmill.core.jobs import Job, JobSpec
    from riskmill.core.jobs.finished import Finished
    from riskmill.core.tables import Reading, read_file

    reading, test = reading_of(options), options["test"]
    spec = parse(JobSpec, job_fields(method, options, test and test.name) | {"method": method})
    job = Job(read_file(file, reading), spec, test and read_file(test, Reading(sheet=options["test_sheet"])))
    out.mkdir(parents=True, exist_ok=True)
    with terminal.progress() as show, speaking("en"):  # What is stored is the same in every language.
        stored = plans.run(job.plan(), os.cpu_count() or 1, show).files()
    finished = Finished(stored.__getitem__, lambda: job.table)
    offered = variant in [choice.id for choice in finished.default.variants]
    shown = variant if offered else None  # A mistyped variant must not cost the whole run.
    result, title = finished.result(shown), say("{method} on {table}", method=method, table=file.name)
    command = repeat.command(spec, file.name, reading, result.choice, windows=os.name == "nt")
    files = files_of(finished, shown, job.table, title, command, charts)
    terminal.show_and_save(result.model_dump_json().encode(), files, out, as_json)
    finished.resolve(variant)


@click.command()
@click.argument("model")
@click.argument("file", type=FILE, required=False)
@click.option("--cell", metavar="COL=VALUE", multiple=True, help="A cell of one typed row, instead of FILE.")
@_absent_option
@reading_options
@variant_option
@json_option
def predict(
    model: str,
    file: Path | None,
    cell: tuple[str, ...],
    allow_absent: bool,
    variant: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score rows, and print them as CSV with their results.

    MODEL is a model.json, or the id of a job on the service. With --json, each row comes with all its reasons.
    """
    from riskmill.api.cli.terminal import show_json
    from riskmill.core.report import predictions
    from riskmill.core.scoring.review import scoring_notices
    from riskmill.core.tables import read_file, read_row

    if bool(file) == bool(cell):
        raise InputError(say("Give either a FILE of rows or one row by --cell COL=VALUE."))
    loaded = _load(model, variant)
    if file:
        table = read_file(file, reading_of(options), loaded.wanted)
    else:
        table = read_row(pairs(cell, "--cell"), reading_of(options))
    rows = loaded.read(table, allow_absent)
    if as_json:
        show_json([row.model_dump(exclude_none=True) for row in loaded.explain(rows)])
    else:
        click.echo(b"".join(predictions.csv_pieces(loaded, table, rows)), nl=False)
    for notice in scoring_notices(loaded, table, rows):
        click.echo(render(notice), err=True)


@click.command()
@click.argument("model")
@click.argument("file", type=FILE)
@click.option("--previous", type=FILE, help="An earlier file of the same rows, to list those whose answer changed.")
@_absent_option
@reading_options
@variant_option
@json_option
def review(
    model: str,
    file: Path,
    previous: Path | None,
    allow_absent: bool,
    variant: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Check a model on a later file: whether its rows have drifted and, given outcomes, whether it still holds.

    MODEL is a model.json, or the id of a job on the service.
    """
    from riskmill.api.cli import terminal
    from riskmill.core.scoring.review import review as review_of
    from riskmill.core.tables import read_file

    loaded, reading = _load(model, variant), reading_of(options)
    table = read_file(file, reading, loaded.wanted)
    earlier = read_file(previous, reading, loaded.wanted) if previous else None
    found = review_of(loaded, table, earlier, allow_absent)
    if as_json:
        return terminal.show_json(found.model_dump(mode="json"))
    click.echo("\n".join(map(render, [*found.notices, *found.summary])))
    for sheet in found.sheets():
        terminal.show_sheet(sheet.model_dump(), most_rows=30)
    return None


def _load(model: str, variant: str | None) -> Any:
    from riskmill.core.scoring.model import Model

    if Path(model).is_file():
        if variant:
            raise InputError(say("A model file is one variant. Leave out --variant, or give the job's id."))
        return Model.load(model)
    if not model.isalnum():
        raise InputError(say("There is no file '{model}'. Give a model.json, or a job's id.", model=model))
    from riskmill.api.client import Client

    with Client(language=spoken()) as client:
        return Model.parse(client.download(model, "model.json", **({"variant": variant} if variant else {})))


COMMANDS = [inspect, run, predict, review]
