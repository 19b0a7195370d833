"""The feed's ranking against newest-first, on real engagement.

On Stack Exchange, a question is a post, and an answer engages with it. CollegeMsg has ties but no posts, so they are
derived: a user's first message of a day is a post, a message to them engages with their latest post, and the sender
follows them from then on. The weights are learned from the earlier three quarters of the sampled engagements. For each
later one, the feed of that moment is rebuilt, and the post's rank in it is measured.
"""

import argparse
import xml.etree.ElementTree as ET
from pathlib import Path

from app.data.values import parse_time
from app.data.world import World
from app.models.base import Training
from app.models.feed.features import FEATURES
from app.models.feed.fit import fit_feed
from tests.worlds import make_world

DAY = 86_400


def site_world(path: Path) -> World:
    items, events = [], []
    for post in (row.attrib for row in ET.parse(path).getroot() if "OwnerUserId" in row.attrib):
        user, at = post["OwnerUserId"], parse_time(post["CreationDate"])
        if post["PostTypeId"] == "1":
            tags = post["Tags"].strip("<>").split("><")
            items.append({"id": post["Id"], "author": user, "title": post["Title"], "categories": tags, "at": at})
        elif post["PostTypeId"] == "2":
            events.append({"user": user, "item": post["ParentId"], "kind": "share", "at": at})
    return make_world(items=items, events=events, now=max(event["at"] for event in events))


def college_world(path: Path) -> World:
    posts, latest, events, follows = {}, {}, [], {}
    for sender, recipient, seconds in map(str.split, path.read_text().splitlines()):
        at = float(seconds)
        if recipient in latest:
            events.append({"user": sender, "item": latest[recipient], "kind": "like", "at": at})
        follows.setdefault((sender, recipient), {"source": sender, "target": recipient, "kind": "follow", "at": at})
        latest[sender] = f"{sender}-{at // DAY}"
        posts.setdefault(latest[sender], {"id": latest[sender], "author": sender, "at": at})
    first_events = {(event["user"], event["item"]): event for event in reversed(events)}
    return make_world(items=posts.values(), events=first_events.values(), edges=follows.values(), now=at)


def report(name: str, world: World) -> None:
    ranker = fit_feed(world, Training())
    print(
        f"{name}: {ranker.scores[0].cases} held-out engagements; a post is recent for {ranker.recent_hours:.0f} hours"
    )
    for score in ranker.scores:
        print(f"  {score.model:16} NDCG@10 {score.metrics['ndcg']:.3f}  recall@10 {score.metrics['recall']:.3f}")
    print(" ", ", ".join(f"{name} {weight:.2f}" for name, weight in zip(FEATURES, ranker.weights, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    data = parser.parse_args().data
    for site in ("se-beer", "se-quantumcomputing"):
        report(site, site_world(data / site / "Posts.xml"))
    report("collegemsg", college_world(data / "collegemsg/CollegeMsg.txt"))


if __name__ == "__main__":
    main()
