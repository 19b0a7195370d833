from app.cli.demo import load_demo
from app.synthetic.world import FIRST_USER


def test_the_demo_has_a_feed_a_shop_and_an_experiment_under_way(kith):
    load_demo(kith.runtime.database)
    kith.write("users", {"id": "visitor"})  # A write makes the service catch up.

    feed = kith.get("feed", user=FIRST_USER, explain=True)["results"]
    assert {"from_followed", "from_community"} <= {reason["code"] for post in feed for reason in post["reasons"]}
    assert len(kith.ids("recommendations/items", user=FIRST_USER, scenario="bargains")) == 10
    arms = kith.get("stats", scenario="simulated-home")["results"]
    assert [arm["arm"] for arm in arms] == ["popular", "personal"]
    assert all(arm["lists"] > 2000 and 0.08 < arm["rate"] < 0.14 for arm in arms)
