"""The models that recommend items, by name."""

from app.models.base import Recipe
from app.models.items.popular import fit_popular

MODELS: dict[str, Recipe] = {
    "auto": Recipe(fit_popular, ("ratings", "events"), eager=True),
    "popular": Recipe(fit_popular, ("ratings", "events")),
}
COMPARERS: dict[str, Recipe] = {}
USER_COMPARERS: dict[str, Recipe] = {}
