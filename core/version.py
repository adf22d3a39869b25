"""The version of the code that makes results."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def code_version() -> str:
    """Return the release with a digest of the core's source, so that two checkouts never share a job."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{version('riskmill')}+{digest.hexdigest()[:10]}"
