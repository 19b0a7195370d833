"""Registering webhooks, and their state."""

import time
from datetime import datetime

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from pydantic import BaseModel, Field, HttpUrl

from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Name, Strict, example
from app.errors import Unavailable
from app.serving.runtime import Runtime
from app.store import webhooks

router = scoped_router("admin", "Webhooks")
ID, URL = "wh_3f9c2a7d51e04b86", "https://app.example/hooks/kith"
GAUGES = {
    "waiting": "Audit entries still to be sent.",
    "lag_seconds": "The age of the oldest entry still to be sent.",
    "failures": "Failed attempts since the last delivery.",
    "paused": "Whether it is paused.",
}


class NewWebhook(Strict):
    model_config = example({"url": URL})
    url: HttpUrl = Field(description="Where each audit entry is posted.")
    after: int | None = Field(None, ge=0, description="Also send the stored entries after this id. 0 sends them all.")


class MadeWebhook(BaseModel):
    model_config = example({"id": ID, "url": URL, "secret": "whsec_..."})
    id: str
    url: str
    secret: str = Field(description="Verifies the signatures. Shown this once.")


class Webhook(BaseModel):
    id: str
    url: str
    created: datetime
    paused: bool
    delivered: int = Field(description="The id of the last audit entry that the receiver took.")
    waiting: int = Field(description="How many entries are still to be sent.")
    waiting_since: datetime | None = Field(description="When the oldest of those arose.")
    failures: int = Field(description="Failed attempts since the last delivery.")
    last_error: str = Field(description="Why the last of those failed.")
    next_attempt: datetime = Field(description="While there are `failures`: the latest time of the next try.")

    @property
    def lag_seconds(self) -> float:
        return max(time.time() - self.waiting_since.timestamp(), 0) if self.waiting_since else 0


class WebhookList(BaseModel):
    model_config = example(
        {
            "results": [
                {"id": ID, "url": URL, "created": "2024-03-01T08:00:00Z", "paused": False, "delivered": 41}
                | {"waiting": 2, "waiting_since": "2024-03-02T09:00:00Z", "failures": 3}
                | {"last_error": "The receiver answered 503.", "next_attempt": "2024-03-02T09:00:08Z"}
            ],
            "next": None,
        }
    )
    results: list[Webhook]
    next: None = None


@router.post("/webhooks")
async def add_webhook(body: NewWebhook, runtime: RuntimeDep) -> MadeWebhook:
    """Have every new audit entry posted to a URL: in order, at least once, and signed as Standard Webhooks says."""
    return MadeWebhook(**await runtime.write(lambda write: webhooks.add_webhook(write, str(body.url), body.after)))


@router.get("/webhooks")
async def list_webhooks(runtime: RuntimeDep) -> WebhookList:
    """The webhooks, with how far each has come and why it fails."""
    return WebhookList(results=[Webhook(**row) for row in await runtime.query(webhooks.list_webhooks)])


@router.delete("/webhooks/{id}", status_code=204)
async def delete_webhook(id: Name, runtime: RuntimeDep) -> None:
    """Stop sending, and forget the secret."""
    await runtime.query(webhooks.delete_webhook, id)


@router.post("/webhooks/{id}/pause", status_code=204)
async def pause_webhook(id: Name, runtime: RuntimeDep) -> None:
    """Stop sending. Entries wait until it is resumed."""
    await runtime.query(webhooks.set_paused, id, True)


@router.post("/webhooks/{id}/resume", status_code=204)
async def resume_webhook(id: Name, runtime: RuntimeDep) -> None:
    """Send what waits, at once: after a pause or a restore, or when a failing receiver is back."""
    await runtime.query(webhooks.set_paused, id, False)


async def webhook_metrics(runtime: Runtime) -> list[Metric]:
    """Empty while Postgres is down."""
    try:
        listed = (await list_webhooks(runtime)).results if runtime.connected else []
    except Unavailable:
        listed = []
    metrics: list[Metric] = []
    for field, description in GAUGES.items():
        metrics.append(gauge := GaugeMetricFamily(f"kith_webhook_{field}", description, labels=["webhook"]))
        for webhook in listed:
            gauge.add_metric([webhook.id], getattr(webhook, field))
    return metrics
