"""The parts that `kith serve` starts and keeps alive beside the API: Postgres and the worker."""

import fcntl
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import structlog

from app.disk import replacing
from app.errors import KithError
from app.settings import Settings
from app.store import keys, log
from app.store.database import Database
from app.store.embedded import EmbeddedPostgres

CHECK_SECONDS = 0.5
FIRST_KEY = "first"

logger = structlog.get_logger(__name__)


def make_data_dir(folder: Path) -> None:
    """Under root, Postgres's user must get through the folders that Kith makes. Existing ones stay as they are."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        missing.mkdir()
        missing.chmod(0o711 if os.geteuid() == 0 else 0o700)


@contextmanager
def claim_data_dir(folder: Path) -> Iterator[None]:
    make_data_dir(folder)
    with open(os.open(folder / "serve.lock", os.O_WRONLY | os.O_CREAT, 0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise KithError(f"Kith is running on {folder} already. Stop it, or choose another --data-dir.") from None
        yield


@contextmanager
def kept_alive(name: str, is_alive: Callable[[], bool], start: Callable[[], None]) -> Iterator[None]:
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(CHECK_SECONDS):
            if not is_alive():
                logger.warning("restarting", part=name)
                try:
                    start()
                except (KithError, OSError) as error:
                    logger.error("restart_failed", part=name, cause=str(error))

    start()
    watcher = threading.Thread(target=watch, name=f"{name}-watch", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()


def open_database(settings: Settings, *, writable: bool = True) -> Database:
    """The configured database, or else the embedded one, whether or not that is running."""
    url = settings.database_url.get_secret_value() if settings.database_url else EmbeddedPostgres(settings.data_dir).url
    return Database(url, settings.erasure_secret.get_secret_value(), writable=writable)


@contextmanager
def own_database(settings: Settings) -> Iterator[Database]:
    """The configured database, or else the embedded one, which runs until the block ends."""
    if settings.database_url:
        with closing(open_database(settings)) as database:
            yield database
        return
    postgres = EmbeddedPostgres(settings.data_dir, settings.postgres_bin)
    try:
        with (
            kept_alive("postgres", lambda: postgres.running, postgres.start),
            closing(open_database(settings)) as database,
        ):
            yield database
    finally:
        postgres.stop()


@contextmanager
def any_database(settings: Settings, *, writable: bool = True) -> Iterator[Database]:
    """For a command that may run beside a server or without one."""
    if settings.database_url or EmbeddedPostgres(settings.data_dir).answers():
        with closing(open_database(settings, writable=writable)) as database:
            yield database
    else:
        with claim_data_dir(settings.data_dir), own_database(settings) as database:
            yield database


@contextmanager
def own_worker() -> Iterator[None]:
    """The worker takes its settings from this process's environment."""
    running: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        running[:] = [
            subprocess.Popen([sys.executable, "-P", "-m", "app.cli.main", "worker"], stdin=subprocess.DEVNULL)
        ]

    try:
        with kept_alive("worker", lambda: running[0].poll() is None, start):
            yield
    finally:
        for worker in running:
            worker.kill()
            worker.wait()


def ensure_key(settings: Settings, database: Database) -> str | None:
    """Make an admin key if there is none, or if the embedded database's is not on file, and return it."""
    if settings.api_key:
        return None
    with log.writing(database) as write:
        has_admin = any(key.allows("admin") for key in keys.list_keys(write.db))
        if has_admin and (settings.database_url or settings.key_file.exists()):
            return None
        secret = keys.make_secret()
        keys.add_key(write, f"{FIRST_KEY}-{write.clock.n}", ["admin"], secret)
        with replacing(settings.key_file) as file:
            file.write(f"{secret}\n".encode())
    return secret
