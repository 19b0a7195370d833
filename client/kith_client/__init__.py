"""A typed client for Kith. `inputs` holds the types of what is sent, and `replies` those of what comes back."""

from kith_client.clients import AsyncKith, Kith
from kith_client.errors import (
    ApiError,
    Conflict,
    ConnectionFailed,
    Forbidden,
    InvalidInput,
    InvalidWebhook,
    KithError,
    NotFound,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from kith_client.generated import inputs, replies
from kith_client.webhooks import WebhookEvent, verify_webhook

__all__ = [
    "ApiError",
    "AsyncKith",
    "Conflict",
    "ConnectionFailed",
    "Forbidden",
    "InvalidInput",
    "InvalidWebhook",
    "Kith",
    "KithError",
    "NotFound",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "WebhookEvent",
    "inputs",
    "replies",
    "verify_webhook",
]
