"""The hold-out that community models are evaluated on: memberships that none of them was fitted or tuned on."""

from app.data.world import World
from app.models.blend.metrics import ListHoldOut
from app.models.communities.auto import Communities
from app.models.items.evaluation import hold_out_latest


def hold_out(world: World, seed: int) -> ListHoldOut:
    return hold_out_latest(Communities(), world, seed)
