"""The Flask application: HTTP API, pages and the way to MLflow."""
