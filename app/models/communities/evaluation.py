"""Every community model on memberships that none of them was fitted or tuned on."""

from app.data.world import World
from app.models.base import Score, Training
from app.models.communities.auto import Communities
from app.models.communities.registry import MODELS
from app.models.items.evaluation import evaluate_catalogue


def evaluate(world: World, training: Training) -> list[Score]:
    return evaluate_catalogue(Communities(), MODELS, world, training)
