"""The web application in this process."""

from io import BytesIO
from itertools import count

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from riskmill.api.web.app import create_app
from riskmill.core.jobs.version import code_version
from riskmill.tracking.leases import Leases
from riskmill.tracking.listing import JobSearch, find_jobs
from riskmill.workers.source import Source
from riskmill.workers.steps import Steps
from riskmill.workers.worker import Worker


class Bench:
    """The web application with a worker that runs only when told to."""

    def __init__(self, config):
        self.config, self.app = config, create_app(config)
        self.service = self.app.extensions["riskmill"]
        self.store, self.broker = self.service.store, self.service.broker
        self.leases = Leases(self.store.engine, code_version(), 30)
        self.http = self.app.test_client()
        self.http.environ_base["HTTP_AUTHORIZATION"] = "Bearer secret"

    def jobs(self):
        return find_jobs(self.store.engine, JobSearch(limit=1_000))[0]

    def upload(self, path, **form):
        fields = {"file": FileStorage(BytesIO(path.read_bytes()), path.name), **form}
        boundary, body = encode_multipart(fields, boundary="riskmill-boundary")
        return self.http.post("/api/v1/datasets", data=body, content_type=f"multipart/form-data; boundary={boundary}")

    def submit(self, path, **fields):
        request = {"method": "brb", "dataset": self.upload(path).json["id"], "target": "leak_size"}
        return self.http.post("/api/v1/jobs", json=request | fields)

    def finish(self, job_id, steps=None):
        """Run the job to its end, or for so many steps, each in a process that must replay the plan."""

        def compute(claim, _):
            if next(taken) == steps:
                worker.stopping.set()
            return Steps(Source(self.store.engine)).take(claim)

        worker, taken = Worker("bench", self.leases, compute, lambda *_: None), count(1)
        while not (self.store.job(job_id).state.ended or worker.stopping.is_set()):
            worker.take_turn(job_id)
        return self.store.job(job_id)
