"""A job: its request, its plan and its outcome."""

from riskmill.core.jobs.job import Job
from riskmill.core.jobs.spec import JobSpec

__all__ = ["Job", "JobSpec"]
