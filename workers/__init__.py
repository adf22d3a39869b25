"""The Celery app: run units, advance jobs and sweep leases."""
