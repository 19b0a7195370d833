"""The feed's one model."""

from app.models.base import ModelSpec
from app.models.feed.fit import fit_feed

READS = ("ratings", "events", "tags", "comments", "items", "edges", "memberships", "event_kinds")

MODELS: dict[str, ModelSpec] = {"auto": ModelSpec(fit_feed, READS, eager=True)}
