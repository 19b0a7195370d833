"""The models that recommend communities, by name."""

from app.models.base import ModelSpec
from app.models.communities.auto import fit_auto
from app.models.communities.ccf import fit_ccf, fit_description, fit_plsa
from app.models.communities.lda import fit_lda
from app.models.communities.lsa import fit_lsa
from app.models.communities.popular import fit_popular

READS = ("memberships", "communities")
"""Communities give the words, and say which memberships are hidden."""

MODELS: dict[str, ModelSpec] = {
    "auto": ModelSpec(fit_auto, (*READS, "edges", "users"), eager=True),
    "popular": ModelSpec(fit_popular, ()),
    "ccf": ModelSpec(fit_ccf, READS),
    "plsa": ModelSpec(fit_plsa, READS),
    "lda": ModelSpec(fit_lda, READS),
    "lsa": ModelSpec(fit_lsa, READS),
}
COMPARERS = {name: MODELS[name] for name in ("auto", "ccf", "plsa", "lda", "lsa")}
"""Those that find similar communities."""
COMPARERS["description"] = ModelSpec(fit_description, ("communities",))
USER_COMPARERS = {name: MODELS[name] for name in ("ccf", "plsa", "lda", "lsa")}
"""Those that find similar users. The name `auto` belongs to the item models there."""
