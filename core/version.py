"""The version of the code that makes results."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def code_version() -> str:
    """Return the release with a digest of the core's source, so that two checkouts never share a job."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return f"{version('riskmill')}+{digest_of(sources)}"


def digest_of(paths: Iterable[Path]) -> str:
    """Return a short digest of the files' contents."""
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]
