"""Commands that look after a service's store, on a machine that can reach its database."""

import signal
import socket
from pathlib import Path
from typing import Any

import click

from riskmill.api.cli.options import FILE
from riskmill.api.cli.roles import configure, data_dir_option
from riskmill.api.tether import STOP_SIGNALS
from riskmill.core.errors import RiskmillError
from riskmill.core.result.messages import render, say


def _engine(options: dict[str, Any]) -> Any:
    from riskmill.tracking import database

    return database.connect(configure(options).database)


def _clean_up_when_stopped() -> None:
    """Treat these signals like Ctrl-C, so that no temporary copy of the store stays behind."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
def backup(file: Path, **options: Any) -> None:
    """Copy all tables, jobs and results to FILE."""
    from riskmill.tracking.backup import back_up

    _clean_up_when_stopped()
    count = back_up(_engine(options), file)
    click.echo(render(say("Backed up {count:,} jobs to {file}", count=count, file=file)))


@click.command()
@click.argument("file", type=FILE)
@data_dir_option
def restore(file: Path, **options: Any) -> None:
    """Fill an empty store from a backup."""
    from riskmill.tracking.backup import restore

    _clean_up_when_stopped()
    click.echo(render(say("Restored {count:,} jobs", count=restore(_engine(options), file))))


@click.command()
@click.argument("role", type=click.Choice(["worker", "sweeper"]))
@data_dir_option
def alive(role: str, **options: Any) -> None:
    """Check that a role has a live process on this host."""
    from riskmill.tracking.presence import count_alive

    if not count_alive(_engine(options), role, socket.gethostname()):
        raise RiskmillError(say("No {role} on this host has been heard from lately.", role=role))


COMMANDS = [backup, restore, alive]
