"""Output for a person at a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def show_table(names: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table. Cells are text, never markup or escape codes."""

    def cell(value: object) -> Text:
        text = "" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)
        return Text("".join(character if character.isprintable() else " " for character in text))

    table = Table(*(Column(cell(name)) for name in names), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    click.echo(captured.get(), nl=False)


@contextmanager
def progress() -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal, and yield the function that moves it to a share."""
    with click.progressbar(length=1000, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda done: bar.update(int(1000 * done) - bar.pos)
