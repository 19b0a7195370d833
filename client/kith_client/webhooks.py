"""Verifying what Kith posts to a webhook."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from pydantic import TypeAdapter
from standardwebhooks import Webhook, WebhookVerificationError

from kith_client.errors import InvalidWebhook
from kith_client.generated.replies import AuditEntry


@dataclass(frozen=True)
class WebhookEvent:
    id: str
    """The same each time that this event is delivered."""
    type: str
    """Such as `account.decided` or `post.judged`."""
    timestamp: datetime
    data: AuditEntry


@cache
def _adapter() -> TypeAdapter[WebhookEvent]:
    return TypeAdapter(WebhookEvent)


def verify_webhook(body: bytes | str, headers: Mapping[str, str], secret: str) -> WebhookEvent:
    """The event in a request, whose body must be exactly as it came. Raises InvalidWebhook unless Kith signed it."""
    verifier = Webhook(secret)
    received = {name.lower(): value for name, value in headers.items()}
    try:
        event = verifier.verify(body, received)
    except (WebhookVerificationError, ValueError) as error:
        raise InvalidWebhook(str(error)) from error
    return _adapter().validate_python(event | {"id": received["webhook-id"]})
