"""The running server, as the commands reach it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from app.cli.address import find_server
from app.errors import InvalidInput, KithError, Unauthorized, Unavailable
from app.settings import DEFAULT_URL, load_settings

CONNECT_SECONDS = 5
_ERRORS = {error.status: error for error in KithError.__subclasses__() if error.status != KithError.status}


@contextmanager
def connect(data_dir: Path | None) -> Iterator[httpx.Client]:
    """A client with the server's address and key. A refusal or a broken connection raises a one-line KithError.

    Replies are awaited for as long as they take, since an import or a refresh may run for many minutes.
    """
    server = find_server(load_settings(data_dir=data_dir))
    url, key = server.url, server.key
    try:
        with httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}".encode()} if key else {},  # type: ignore[arg-type]
            # Given a transport, httpx ignores `http_proxy`. A proxy would see the key, and reach its own loopback.
            transport=httpx.HTTPTransport() if server.local else None,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            event_hooks={"response": [raise_refusal]},
        ) as client:
            yield client
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise InvalidInput(f"KITH_URL should be an address such as {DEFAULT_URL}.") from None
    except httpx.LocalProtocolError:  # Its message would show the key.
        raise InvalidInput("KITH_API_KEY holds a space or a line break at its end, or cannot be sent.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise Unavailable(f"No server answers at {url} ({error}). Start `kith serve`, or set KITH_URL.") from None
    except httpx.HTTPError as error:
        raise Unavailable(f"The connection to {url} broke ({error}). It is safe to run the command again.") from None


def raise_refusal(response: httpx.Response) -> None:
    if response.is_success:
        return
    response.read()
    try:
        detail = " ".join(response.json()["detail"].split())
    except (ValueError, LookupError, TypeError, AttributeError):
        detail = f"The server answered {response.status_code} {response.reason_phrase}. Is KITH_URL Kith's address?"
    if response.status_code == Unauthorized.status:
        detail = "The server wants a valid key. Set KITH_API_KEY, or KITH_DATA_DIR to the folder that it serves."
    raise _ERRORS.get(response.status_code, KithError)(detail)
