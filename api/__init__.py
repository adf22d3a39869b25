"""The ways in: HTTP API, pages, command line and Python client."""

from typing import Any

__all__ = ["Client"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts quickly.
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from riskmill.api.client import Client

    return Client
