"""What a view may reach."""

from flask import current_app

from riskmill.api.service import Service


def service() -> Service:
    """Return the service of the application that handles this request."""
    return current_app.extensions["riskmill"]
