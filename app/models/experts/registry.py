"""The models of experts, by name. Each fit returns `Standings`."""

from app.models.base import Recipe
from app.models.experts.auto import fit_auto
from app.models.experts.classic import fit_best_answers, fit_hits, fit_pagerank

READS = ("questions", "answers", "decisions")

MODELS: dict[str, Recipe] = {
    "auto": Recipe(fit_auto, READS, eager=True),
    "best_answers": Recipe(fit_best_answers, READS),
    "pagerank": Recipe(fit_pagerank, READS),
    "hits": Recipe(fit_hits, READS),
}
