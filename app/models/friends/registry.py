"""The models behind `GET /v1/recommendations/friends`."""

from functools import partial

from app.models.base import Recipe
from app.models.friends.overlap import ADAMIC_ADAR, FOAF, JACCARD, fit_overlap
from app.models.friends.rwr import fit_rwr

TIES = ("edges", "users", "decisions")
"""Users and decisions say whose ties are closed."""

MODELS: dict[str, Recipe] = {
    "auto": Recipe(partial(fit_overlap, ADAMIC_ADAR), TIES, eager=True),
    "foaf": Recipe(partial(fit_overlap, FOAF), TIES),
    "jaccard": Recipe(partial(fit_overlap, JACCARD), TIES),
    "adamic_adar": Recipe(partial(fit_overlap, ADAMIC_ADAR), TIES),
    "rwr": Recipe(fit_rwr, TIES),
}
