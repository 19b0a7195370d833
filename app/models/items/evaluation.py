"""The hold-out that item models are evaluated on: the latest fifth of some users' histories."""

from app.data.world import World
from app.models.blend.metrics import ListHoldOut
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.event_weights import learn_event_weights
from app.models.items.auto.hold_out import split_latest

MOST_USERS = 1000


def hold_out(world: World, seed: int) -> ListHoldOut:
    return hold_out_latest(Catalogue(learn_event_weights(world, seed)), world, seed)


def hold_out_latest(catalogue: Catalogue, world: World, seed: int) -> ListHoldOut:
    return ListHoldOut(*split_latest(catalogue, world, seed, MOST_USERS))
