"""The command line. Each command imports what it needs when it runs, so that help comes at once."""

import io
import sys
from typing import Any

import click

from riskmill.api.cli import analysis, mistakes, operations, remote, roles
from riskmill.api.cli.language import offer_languages
from riskmill.core.errors import InputError, RiskmillError
from riskmill.core.result.languages import spoken
from riskmill.core.result.messages import render, say


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """Show an expected error as one message, with status 2 for bad input."""
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except click.UsageError as error:
            if spoken() == "en":
                raise
            click.echo(render(say("Error: {reason}", reason=mistakes.in_words(error))), err=True)
            context.exit(2)
        except Exception as error:
            # SQLAlchemy's errors are known by their `orig`, so that help need not import it.
            if not isinstance(error, RiskmillError | OSError) and not hasattr(error, "orig"):
                raise
            reason = error.message if isinstance(error, RiskmillError) else getattr(error, "orig", error)
            click.echo(render(say("Error: {reason}", reason=reason)), err=True)
            context.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, commands=[*roles.COMMANDS, *analysis.COMMANDS, *remote.COMMANDS, *operations.COMMANDS])
@click.version_option(package_name="riskmill")
def main() -> None:
    """Assess risk from a table of indicators. Start with `riskmill up`."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would use its local code page, which lacks most characters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


offer_languages(main)
