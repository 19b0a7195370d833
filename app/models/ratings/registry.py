"""The models behind `/v1/predictions`."""

from app.models.base import Recipe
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

MODELS: dict[str, Recipe] = {
    "auto": Recipe(fit_bayesian_fm, ("ratings", "edges", "items", "tags"), eager=True),
    "user_cf": Recipe(lambda world, training: UserCF(), ()),
    "item_cf": Recipe(lambda world, training: ItemCF(), ()),
    "katz": Recipe(fit_katz, TIES),
    "tidaltrust": Recipe(lambda world, training: TidalTrust(TrustGraph.build(world)), TIES),
    "moletrust": Recipe(fit_moletrust, ("ratings", *TIES)),
    "appleseed": Recipe(lambda world, training: Appleseed(TrustGraph.build(world)), TIES),
    "trustwalker": Recipe(lambda world, training: TrustWalker(TrustGraph.build(world)), TIES),
    "socialmf": socialmf.RECIPE,
}
