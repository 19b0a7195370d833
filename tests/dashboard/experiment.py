"""An experiment with a clear winner."""

ARMS = [{"name": "long", "share": 1, "parameters": {}}, {"name": "short", "share": 1, "parameters": {"n": 2}}]


def run_experiment(kith, scenario):
    """Of 600 visitors, a fifth click on `long`, and four fifths on `short`."""
    route = "recommendations/items"
    kith.write("scenarios", {"id": scenario, "route": route, "parameters": {"n": 4, "model": "popular"}, "arms": ARMS})
    lists = kith.call("POST", "recommendations/batch", {"scenario": scenario, "users": [f"v{k}" for k in range(600)]})
    clicks = [
        {"user": each["user"], "item": each["results"][0]["id"], "kind": "click"}
        | {"recommendation": each["recommendation"]}
        for k, each in enumerate(lists["results"])
        if (k % 5 == 0) == (each["arm"] == "long")
    ]
    kith.write("events", *clicks)
