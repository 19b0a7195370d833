"""The whole service inside the test's process, on a real database."""

from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from starlette.testclient import TestClient

from app.asgi import create_app
from app.settings import Settings
from app.store import jobs
from app.training.worker import Worker
from benchmarks.service import KEY, Client


@dataclass
class Service(Client):
    runtime: Any
    worker: Worker

    def work(self):
        """Let the worker do what is asked for or due."""
        with self.runtime.database.connect() as db:
            self.worker.step(db)

    def run_job(self, route, **params):
        """Ask for a job, let the worker do it, and return the job as it ended."""
        number = self.call("POST", f"models/{route}", **params)["job"]
        self.work()
        return self.get(f"models/jobs/{number}")

    def refresh(self, **params):
        job = self.run_job("refresh", **params)
        assert job["state"] == jobs.DONE, job
        return job["outcome"]["generation"]

    def key(self, *scopes):
        """Headers with a new key of these scopes."""
        made = self.call("POST", "keys", {"name": f"key-{len(self.runtime.keys)}", "scopes": list(scopes)})
        return {"Authorization": f"Bearer {made['key']}"}


@contextmanager
def in_process(database, data_dir, **settings):
    settings = Settings(**{"api_key": KEY, "data_dir": data_dir, "refresh_seconds": 0} | settings)
    gate = create_app(settings, database)
    with TestClient(gate, headers={"Authorization": f"Bearer {KEY}"}) as http:
        yield Service(http, gate.runtime, Worker(settings, database))
