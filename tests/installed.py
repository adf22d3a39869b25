"""Checks an installation of riskmill that is not this checkout: pages, migrations, a job and MLflow."""

import re
import sys
from pathlib import Path

from servers import Stack

import riskmill.core

assert Path(riskmill.core.__file__).is_relative_to(sys.prefix)
with Stack(Path.cwd()) as stack:
    job = stack.client.wait(stack.client.example("rs-lssvm")["id"], 120)
    assert job["state"] == "succeeded", job
    assert stack.finished_run(job["id"])["info"]["status"] == "FINISHED"
    page = stack.http.get(f"/jobs/{job['id']}").raise_for_status().text
    for path in [
        "/",
        "/mlflow/",
        f"/api/v1/jobs/{job['id']}/report.html",
        *re.findall(r'(?:src|stylesheet" href)="(/[^"]+)', page),
    ]:
        stack.http.get(path).raise_for_status()
print("The installed riskmill ran an example job.")
