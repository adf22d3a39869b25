"""Click's complaints about a command's syntax, in words that can be translated."""

import click

from riskmill.core.result.messages import listing, say


def in_words(error: click.UsageError) -> str:
    """Name the mistake, and the help to read."""
    command = error.ctx.command_path if error.ctx else "riskmill"
    return say("{mistake} See {command} --help.", mistake=_mistake(error), command=command)


def _mistake(error: click.UsageError) -> str:
    match error:
        case click.NoSuchOption():
            return say("There is no option {name}.", name=error.option_name)
        case click.BadOptionUsage():
            return say("{name} lacks its value, or takes none.", name=error.option_name)
        case click.MissingParameter(param=click.Parameter() as parameter):
            return say("{name} is needed.", name=parameter.get_error_hint(error.ctx))
        case click.BadParameter(param=click.Parameter() as parameter):
            return say("{name} must be {kind}.", name=parameter.get_error_hint(error.ctx), kind=_wanted(parameter.type))
    return say("The command is not understood: {reason}", reason=error.format_message())


def _wanted(kind: click.ParamType) -> str:
    match kind:
        case click.Choice():
            return say("one of {choices}", choices=listing(map(str, kind.choices)))
        case click.Path(exists=True):
            return say("a file that exists")
        case click.Path():
            return say("a file's name") if kind.file_okay else say("a folder's name")
        case click.IntRange():
            return say("a whole number from {least} to {most}", least=kind.min, most=kind.max)
    return say("a whole number") if kind is click.INT else say("a number")
