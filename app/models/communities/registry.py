"""The models that recommend communities, by name."""

from app.models.base import Recipe
from app.models.communities.popular import fit_popular

MODELS: dict[str, Recipe] = {
    "auto": Recipe(fit_popular, ("memberships",), eager=True),
    "popular": Recipe(fit_popular, ("memberships",)),
}
COMPARERS: dict[str, Recipe] = {}
USER_COMPARERS: dict[str, Recipe] = {}
