"""The generated app's stored lists."""

from app.data.kinds import SCENARIOS
from app.synthetic.simulation import Records

IN_STOCK = {"type": "book", "filter": "stock > 0"}
ROUTES_AND_PARAMETERS = {
    "home": ("recommendations/items", IN_STOCK | {"max_per": {"creators": 2}}),
    "bargains": ("recommendations/items", {"type": "book", "filter": "stock > 0 and price < 12"}),
    "bought-together": ("similar/items", IN_STOCK | {"model": "together", "kind": "purchase"}),
}


def scenarios() -> Records:
    routes, parameters = zip(*ROUTES_AND_PARAMETERS.values(), strict=True)
    yield SCENARIOS, {"id": list(ROUTES_AND_PARAMETERS), "route": list(routes), "parameters": list(parameters)}
