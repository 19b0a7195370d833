"""The models that recommend people, by name."""

from functools import partial

from app.models.base import ModelSpec
from app.models.friends.auto import fit_auto
from app.models.friends.katz import fit_ckatz, fit_katz
from app.models.friends.overlap import ADAMIC_ADAR, FOAF, JACCARD, fit_overlap
from app.models.friends.rwr import fit_rwr

TIES = ("edges", "users", "decisions")
"""Users and decisions say whose ties are closed."""
ACTIVITY = ("ratings", "events", "tags", "comments", "memberships", "event_kinds", "communities")
"""The last two say which of the others are public."""

MODELS: dict[str, ModelSpec] = {
    "auto": ModelSpec(fit_auto, (*TIES, *ACTIVITY, "messages", "items", "questions", "answers"), eager=True),
    "foaf": ModelSpec(partial(fit_overlap, FOAF), TIES),
    "jaccard": ModelSpec(partial(fit_overlap, JACCARD), TIES),
    "adamic_adar": ModelSpec(partial(fit_overlap, ADAMIC_ADAR), TIES),
    "katz": ModelSpec(fit_katz, TIES),
    "ckatz": ModelSpec(fit_ckatz, (*TIES, *ACTIVITY)),
    "rwr": ModelSpec(fit_rwr, TIES),
}
