"""Commands and their help in the user's language."""

import inspect
from collections.abc import Iterable
from typing import Any

import click

from riskmill.core.result.languages import NAMES, speaking
from riskmill.core.result.messages import phrase, render

EXTRAS = "  ["
"""How click, and our own help, begin what follows an option's words: its default or its range."""


def offer_languages(command: click.Command) -> None:
    """Give a command, and those under it, the option --language."""
    command.params.append(
        click.Option(
            ["--language"],
            type=click.Choice(list(NAMES)),
            envvar="RISKMILL_LANGUAGE" if command.name == "main" else None,
            is_eager=True,
            expose_value=False,
            callback=_speak,
            help="The language of the output.  [default: RISKMILL_LANGUAGE, or en]",
        )
    )
    command.context_class = _Context
    command.short_help = inspect.cleandoc(command.help or "").partition("\n")[0]
    for below in getattr(command, "commands", {}).values():
        offer_languages(below)


def _speak(context: click.Context, _: click.Parameter, language: Any) -> None:
    if language:
        context.find_root().with_resource(speaking(language))


def _in_words(text: str) -> str:
    words, mark, extras = text.partition(EXTRAS)
    return render(phrase(words)) + mark + extras


class _Formatter(click.HelpFormatter):
    def write_heading(self, heading: str) -> None:
        super().write_heading(_in_words(heading))

    def write_text(self, text: str) -> None:
        super().write_text("\n\n".join(map(_in_words, text.split("\n\n"))))

    def write_dl(self, rows: Iterable[tuple[str, str]], *arguments: Any, **options: Any) -> None:
        super().write_dl([(name, _in_words(text)) for name, text in rows], *arguments, **options)


class _Context(click.Context):
    formatter_class = _Formatter
