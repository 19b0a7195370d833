"""How a command finds its server: by KITH_URL, or by the address that a running server keeps in its data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.disk import replacing
from app.errors import Unavailable
from app.loopback import is_loopback
from app.settings import DEFAULT_URL, Settings


@dataclass(frozen=True)
class Server:
    url: str
    key: str | None
    local: bool  # on this machine


@contextmanager
def publish_address(settings: Settings, url: str) -> Iterator[None]:
    """Write the server's address to its data folder, and lock the file. A copy of the file carries no lock."""
    with replacing(settings.url_file, durable=False) as new:
        new.write(url.encode())
    with settings.url_file.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def find_server(settings: Settings) -> Server:
    """A copied data folder holds the original's address and key, so a folder counts only while it is served."""
    published = _published_address(settings.url_file)
    url = settings.url or published or DEFAULT_URL
    folder_key = None if settings.api_key else _read(settings.key_file)
    folder_chosen = "data_dir" in settings.model_fields_set and not settings.url
    if not published and is_loopback(url) and (folder_key or folder_chosen):
        raise Unavailable(
            f"No server is running on {settings.data_dir}. Start `kith serve` on that folder, "
            "or name another server with KITH_URL and KITH_API_KEY."
        )
    key = settings.api_key.get_secret_value() if settings.api_key else folder_key
    return Server(url, key, local=url == published or is_loopback(url))


def _published_address(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return _read(path)
    except (FileNotFoundError, PermissionError):
        pass
    return None


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except (FileNotFoundError, PermissionError):
        return None
