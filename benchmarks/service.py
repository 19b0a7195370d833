"""Kith started as a user would start it, and a client for it. The tests use these too."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

KITH = [str(Path(sys.executable).with_name("kith"))]
KEY = secrets.token_urlsafe(24)
START_SECONDS = 300


@dataclass
class Client:
    http: httpx.Client

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        """The JSON of a request under /v1 that must succeed."""
        reply = self.http.request(method, f"/v1/{path}", json=body, params=params)
        if not reply.is_success:
            raise AssertionError(f"{method} /v1/{path}: {reply.status_code} {reply.text[:500]}")
        return reply.json() if reply.content else None

    def get(self, path: str, **params: Any) -> Any:
        return self.call("GET", path, **params)

    def write(self, kind: str, *records: dict[str, Any]) -> Any:
        return self.call("POST", kind, list(records))

    def upload(self, kind: str, content: Any, **params: Any) -> Any:
        reply = self.http.post(f"/v1/import/{kind}", content=content, params=params)
        if not reply.is_success:
            raise AssertionError(f"import of {kind}: {reply.status_code} {reply.text[:500]}")
        return reply.json()

    def ids(self, path: str, **params: Any) -> list[str]:
        return [result["id"] for result in self.get(path, **params)["results"]]

    def everything(self, path: str, **params: Any) -> list[Any]:
        """Every page of a list."""
        page = self.get(path, **params)
        results = page["results"]
        while page["next"]:
            page = self.get(path, **params, cursor=page["next"])
            results += page["results"]
        return results

    def refresh(self, **params: Any) -> int:
        return self.call("POST", "models/refresh", wait=True, **params)["generation"]


@dataclass
class Server(Client):
    process: subprocess.Popen[bytes]
    environment: dict[str, str]
    log: Path

    def command(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Run a `kith` command against this server."""
        environment = self.environment | {"KITH_URL": str(self.http.base_url)}
        return subprocess.run([*KITH, *map(str, arguments)], env=environment, capture_output=True, text=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings: object) -> dict[str, str]:
    """This process's variables, with these as the only KITH_* ones. A setting of None stays unset."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("KITH_")}
    return inherited | {f"KITH_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """One that Postgres's user can enter, should this run as root."""
    with tempfile.TemporaryDirectory(prefix="kith-", ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o711)
        yield Path(folder)


@contextmanager
def running(command: list[str], variables: dict[str, str]) -> Iterator[Server]:
    """Run a server that takes `--port` until it is ready, and stop it afterwards."""
    port = free_port()
    headers = {"Authorization": f"Bearer {KEY}"}
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=7200, trust_env=False) as http,
    ):
        process = subprocess.Popen([*command, "--port", str(port)], env=variables, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready(http):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise AssertionError(f"The server did not start: {Path(log.name).read_text()[-2000:]}")
                time.sleep(0.05)
            yield Server(http, process, variables, Path(log.name))
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            process.kill()


def is_ready(http: httpx.Client) -> bool:
    try:
        return http.get("/health/ready", timeout=5).status_code == 200
    except httpx.TransportError:
        return False


@contextmanager
def serve(*options: str, data_dir: Path | None = None, **settings: object) -> Iterator[Server]:
    """`kith serve`, refreshing on request only: on a new data folder, or on this one."""
    with scratch_folder() as scratch:
        defaults = {"api_key": KEY, "refresh_seconds": 0, "data_dir": data_dir or scratch / "data"}
        with running([*KITH, "serve", *options], environment(**defaults | settings)) as server:
            yield server
