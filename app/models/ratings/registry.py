"""The models behind `/v1/predictions`."""

from app.models.base import ModelSpec
from app.models.ratings import socialmf
from app.models.ratings.appleseed import Appleseed
from app.models.ratings.bayesian_fm import fit_bayesian_fm
from app.models.ratings.item_cf import ItemCF
from app.models.ratings.katz import fit_katz
from app.models.ratings.moletrust import fit_moletrust
from app.models.ratings.tidaltrust import TidalTrust
from app.models.ratings.trust import TrustGraph
from app.models.ratings.trustwalker import TrustWalker
from app.models.ratings.user_cf import UserCF

TIES = ("edges",)

MODELS: dict[str, ModelSpec] = {
    "auto": ModelSpec(fit_bayesian_fm, ("ratings", "edges", "items", "tags", "event_kinds"), eager=True),
    "user_cf": ModelSpec(lambda world, training: UserCF(), ()),
    "item_cf": ModelSpec(lambda world, training: ItemCF(), ()),
    "katz": ModelSpec(fit_katz, TIES),
    "tidaltrust": ModelSpec(lambda world, training: TidalTrust(TrustGraph.build(world)), TIES),
    "moletrust": ModelSpec(fit_moletrust, ("ratings", *TIES)),
    "appleseed": ModelSpec(lambda world, training: Appleseed(TrustGraph.build(world)), TIES),
    "trustwalker": ModelSpec(lambda world, training: TrustWalker(TrustGraph.build(world)), TIES),
    "socialmf": socialmf.SPEC,
}
