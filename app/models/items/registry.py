"""The models that recommend items, by name."""

from app.models.base import ModelSpec
from app.models.items.als import fit_als
from app.models.items.auto.fit import fit_auto
from app.models.items.ckatz import fit_ckatz
from app.models.items.content import fit_content
from app.models.items.item_cf import fit_item_cf
from app.models.items.popular import fit_popular, fit_trending
from app.models.items.together import fit_together
from app.models.items.user_cf import fit_user_cf
from app.models.ratings import socialmf

FEEDBACK = ("ratings", "events", "tags", "comments")

MODELS: dict[str, ModelSpec] = {
    "auto": ModelSpec(fit_auto, (*FEEDBACK, "items", "edges", "users"), eager=True),
    "popular": ModelSpec(fit_popular, ()),
    "trending": ModelSpec(fit_trending, ()),
    "als": ModelSpec(fit_als, FEEDBACK),
    "item_cf": ModelSpec(fit_item_cf, FEEDBACK),
    "user_cf": ModelSpec(fit_user_cf, FEEDBACK),
    "socialmf": socialmf.SPEC,
    "ckatz": ModelSpec(fit_ckatz, (*FEEDBACK, "edges", "users")),
    "content": ModelSpec(fit_content, ("items", "tags")),
}
COMPARERS = {name: MODELS[name] for name in ("auto", "als", "item_cf", "socialmf", "ckatz", "content")}
"""Those that find similar items."""
COMPLETERS = {"together": ModelSpec(fit_together, FEEDBACK)}
"""Those that find what goes with a basket."""
USER_COMPARERS = {name: MODELS[name] for name in ("auto", "als", "user_cf", "socialmf", "ckatz")}
"""Those that find similar users."""
