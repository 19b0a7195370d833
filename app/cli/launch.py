"""Running the whole service in the foreground."""

import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import ExitStack

import uvicorn

from app.api.protocol import KEEP_ALIVE_SECONDS, Protocol
from app.cli import deployment
from app.cli.address import publish_address
from app.errors import KithError
from app.logs import configure_logging
from app.processes import PARENT_VARIABLE
from app.serving.acknowledged import FILE_VARIABLE, Acknowledged
from app.settings import Settings
from app.store.migrate import migrate

SHUTDOWN_SECONDS = 10


def launch(settings: Settings, host: str, port: int, *, processes: int, worker: bool, demo: bool) -> None:
    configure_logging(settings.log_format)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    url = _local_url(host, port)
    with ExitStack() as stack:
        stack.enter_context(deployment.claim_data_dir(settings.data_dir))
        _check_port(host, port)
        database = stack.enter_context(deployment.own_database(settings))
        migrate(database)
        os.environ.update(
            {
                "KITH_DATABASE_URL": database.url,
                "KITH_DATA_DIR": str(settings.data_dir),
                PARENT_VARIABLE: str(os.getpid()),
            }
        )
        if processes > 1:
            _share_between_processes(settings)
        if worker:
            stack.enter_context(deployment.own_worker())
        if key := deployment.ensure_key(settings, database):
            print(f"Your admin key, also kept in {settings.key_file}:\n\n    {key}\n", flush=True)
        stack.enter_context(publish_address(settings, url))
        if demo:
            from app.cli.demo import announce_demo, load_demo

            load_demo(database)
            threading.Thread(target=announce_demo, args=(settings, url), daemon=True).start()
        print(f"Kith is starting at {url}, with its data in {settings.data_dir}.", flush=True)
        uvicorn.run(
            "app.asgi:app_from_environment",
            factory=True,
            host=host,
            port=port,
            workers=processes,
            http=Protocol,
            lifespan="on",
            log_config=None,
            access_log=False,  # Addresses hold users' ids.
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_worker_healthcheck=60,
        )


def _local_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise KithError(f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port.") from None


def _share_between_processes(settings: Settings) -> None:
    folder = settings.data_dir / "processes"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    Acknowledged.create(folder / "acknowledged")
    os.environ.update({FILE_VARIABLE: str(folder / "acknowledged"), "PROMETHEUS_MULTIPROC_DIR": str(folder)})
