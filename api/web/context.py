"""What a view may reach."""

from flask import current_app, request

from riskmill.api.service import Service


def service() -> Service:
    """Return the service of the application that handles this request."""
    return current_app.extensions["riskmill"]


def is_for_programs() -> bool:
    """Say whether the request goes to the API, and not to a page."""
    return request.path.startswith("/api/v1/")


def is_on_windows() -> bool:
    """Say whether the request's sender is."""
    return "Windows" in request.user_agent.string
