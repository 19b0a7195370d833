"""What the client raises."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx


class KithError(Exception):
    """A call failed."""

    done: int = 0
    """Of a write, delete or merge: how many records, from the first, were in the batches that succeeded."""


class ConnectionFailed(KithError):
    """No reply came, or only a part of one. A write that was sent may have been stored."""


class InvalidWebhook(KithError):
    """A webhook's signature is wrong or missing, or its time is more than five minutes off."""


class ApiError(KithError):
    """The server refused or failed."""

    def __init__(self, status: int, code: str | None, detail: str, retry_after: float | None = None) -> None:
        super().__init__(status, code, detail, retry_after)
        self.status = status
        self.code = code
        """Stable, for programs. None if the reply is not Kith's, but a proxy's or another server's."""
        self.detail = detail
        """The cause, for people."""
        self.retry_after = retry_after
        """The seconds that the server asked to wait."""

    def __str__(self) -> str:
        return self.detail


class Unauthorized(ApiError):
    """401: the key is wrong or revoked."""


class Forbidden(ApiError):
    """403: the key lacks the scope."""


class NotFound(ApiError):
    """404: nothing has this id."""


class Conflict(ApiError):
    """409: what is stored has changed, or rules the request out."""


class TooLarge(ApiError):
    """413: the request is past a limit."""


class InvalidInput(ApiError):
    """422: `detail` names the parameter, or the row and the field."""


class Unavailable(ApiError):
    """429, 502, 503 or 504: a transient condition, from Kith or from a proxy in front of it."""


_TRANSIENT = {429, 502, 503, 504}
_REFUSALS = {401: Unauthorized, 403: Forbidden, 404: NotFound, 409: Conflict, 413: TooLarge, 422: InvalidInput}


def error_of(response: httpx.Response) -> ApiError:
    """Only a problem document is a refusal, so that a proxy's 404 never reads as "there is no such user"."""
    status = response.status_code
    try:
        problem = response.json()
        code, detail, kind = problem["code"], problem["detail"], _REFUSALS.get(status, ApiError)
    except (ValueError, LookupError, TypeError):
        code, kind = None, ApiError
        detail = f"{response.url.netloc.decode()} answered {status}, not as Kith does: {response.text[:200]!r}"
    return (Unavailable if status in _TRANSIENT else kind)(status, code, detail, _retry_after(response))


def _retry_after(response: httpx.Response) -> float | None:
    """The header holds seconds or a date (RFC 9110)."""
    given = response.headers.get("Retry-After", "")
    if given.isdecimal():
        return float(given)
    with suppress(ValueError):
        return max(parsedate_to_datetime(given).timestamp() - time.time(), 0)
    return None
