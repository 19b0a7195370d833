"""The models of experts, by name. Each fit returns `TopicRankings`."""

from app.models.base import ModelSpec
from app.models.experts.auto import fit_auto
from app.models.experts.classic import fit_best_answers, fit_hits, fit_pagerank

READS = ("questions", "answers", "decisions", "post_decisions")

MODELS: dict[str, ModelSpec] = {
    "auto": ModelSpec(fit_auto, READS, eager=True),
    "best_answers": ModelSpec(fit_best_answers, READS),
    "pagerank": ModelSpec(fit_pagerank, READS),
    "hits": ModelSpec(fit_hits, READS),
}
