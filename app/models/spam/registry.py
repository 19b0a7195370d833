"""The spam models, by the names that requests use. Both are fitted on the whole world, spammers included."""

from app.models.base import ModelSpec
from app.models.spam.auto import fit_auto
from app.models.spam.beta import fit_beta_mixture
from app.models.spam.posts import SOURCES

EVIDENCE = (
    *(source.table for source in SOURCES),
    *("decisions", "post_decisions", "wave_decisions", "blocklist"),
    *("ratings", "events", "tags", "edges", "memberships"),
)

MODELS = {
    "auto": ModelSpec(fit_auto, EVIDENCE, eager=True),
    "beta_mixture": ModelSpec(fit_beta_mixture, ("messages",), eager=True),
}
