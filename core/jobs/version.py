"""The version of the code that makes results."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from riskmill.core.numerics.digest import digest_of


@cache
def code_version() -> str:
    """Return the release with a digest of the core's source, so that two checkouts never share a job."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return f"{version('riskmill')}+{digest_of(sources)}"
