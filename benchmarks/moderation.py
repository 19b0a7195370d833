"""Verdicts on real posts and accounts, and the processor time that live moderation takes."""

import argparse
import gzip
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from app.models.base import Training
from app.models.spam.auto import fit_auto
from app.models.spam.window import WINDOW_POSTS
from app.serving.text_check import check_text
from tests.worlds import NOW, make_world, write

Labelled = list[tuple[str, bool]]
DECIDED_SMS = 1_674  # the first 30%, as in Almeida, Gómez Hidalgo and Yamakami (2011)


def lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def sms(data: Path) -> Labelled:
    rows = (line.split("\t", 1) for line in lines(data / "sms-spam/sms.tsv.gz"))
    return [(text, label == "spam") for label, text in rows]


def tweets(data: Path, part: str) -> Labelled:
    texts, labels = (lines(data / f"tweeteval-offensive/{part}_{name}.txt.gz") for name in ("text", "labels"))
    return [(text, label == "1") for text, label in zip(texts, labels, strict=True)]


def decided_comments(decided: Labelled, offence: str) -> dict[str, list[dict[str, str]]]:
    verdicts = (offence if bad else "ok" for _, bad in decided)
    return {
        "comments": [{"id": f"d{k}", "author": f"d{k}", "text": text} for k, (text, _) in enumerate(decided)],
        "post_decisions": [{"kind": "comment", "post": f"d{k}", "verdict": each} for k, each in enumerate(verdicts)],
    }


def posts(data: Path) -> Iterator[str]:
    for name, offence, decided, unseen in (
        ("sms-spam", "spam", sms(data)[:DECIDED_SMS], sms(data)[DECIDED_SMS:]),
        ("tweeteval-offensive", "abuse", tweets(data, "train"), tweets(data, "test")),
    ):
        world = make_world(**decided_comments(decided, offence))
        model, bad = fit_auto(world, Training()), np.array([bad for _, bad in unseen])
        verdicts = np.array([check_text(world, model, None, text, None, NOW).verdict for text, _ in unseen])
        acted, f1 = verdicts == offence, f1_score(bad, np.isin(verdicts, [offence, "suspect"]), average="macro")
        yield f"{name}: caught {acted[bad].mean():.1%}, false alarms {acted[~bad].mean():.2%}, macro-F1 {f1:.3f}"


def accounts(data: Path) -> Iterator[str]:
    """The first of Tolokers' splits: half of the accounts are decided, and a quarter are judged."""
    graph = np.load(data / "tolokers/tolokers.npz")
    banned, decided, judged = graph["node_labels"], graph["train_masks"][0], graph["test_masks"][0]
    attributes = [{f"f{k}": value for k, value in enumerate(row)} for row in graph["node_features"].tolist()]
    world = make_world(
        users=[{"id": str(user), "attributes": own} for user, own in enumerate(attributes)],
        edges=[{"source": str(a), "target": str(b), "kind": "friend"} for a, b in graph["edges"].tolist()],
        decisions=[
            {"user": str(user), "verdict": "spam" if banned[user] else "ok"} for user in np.flatnonzero(decided)
        ],
    )
    probability = fit_auto(world, Training()).judge(world, np.flatnonzero(judged), NOW).probability
    yield f"tolokers: AUC {roc_auc_score(banned[judged], probability):.3f}"


def cost(data: Path) -> Iterator[str]:
    """With full windows of comments and messages by 10,000 accounts, each text made of three SMS openings."""
    rng, labelled = random.Random(0), sms(data)
    serial = iter(range(10**9))

    def user() -> str:
        return f"u{rng.randrange(10_000)}"

    def text() -> str:
        return " ".join(rng.choice(labelled)[0][:40] for _ in range(3))

    def comments(count: int) -> list[dict[str, object]]:
        return [{"id": f"c{next(serial)}", "author": user(), "text": text(), "at": NOW} for _ in range(count)]

    records = decided_comments(labelled[:DECIDED_SMS], "spam")
    sent = [{"sender": user(), "recipient": user(), "text": text(), "at": NOW} for _ in range(WINDOW_POSTS)]
    world = make_world(**records | {"comments": records["comments"] + comments(WINDOW_POSTS), "messages": sent})
    started = time.process_time()
    model = fit_auto(world, Training())
    yield f"the fit: {time.process_time() - started:.1f} s"
    live = model.live(world)

    def median_ms(kind: str, make: Callable[[], list[dict[str, object]]], action: Callable[[], object]) -> str:
        seconds = []
        for _ in range(21):
            write(world, kind, *make())
            started = time.process_time()
            action()
            seconds.append(time.process_time() - started)
        return f"{1000 * np.median(seconds):.2f} ms"

    def findings() -> None:
        live.findings(world, NOW)

    def check() -> None:
        check_text(world, model, user(), text(), "comment", NOW)

    def events() -> list[dict[str, object]]:
        return [{"user": user(), "item": "a", "kind": "impression", "at": NOW} for _ in range(100)]

    yield f"waves and rules after 100 events: {median_ms('events', events, findings)}"
    yield f"waves and rules after 100 comments: {median_ms('comments', lambda: comments(100), findings)}"
    model.flagged_posts(world, NOW)
    judging = median_ms("comments", lambda: comments(100), lambda: model.flagged_posts(world, NOW))
    yield f"verdicts on 100 new comments: {judging}"
    yield f"a check after a comment: {median_ms('comments', lambda: comments(1), check)}"


def main() -> None:
    parts = {part.__name__: part for part in (posts, accounts, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets (docs/accuracy.md)")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = parser.parse_args()
    for name in arguments.only:
        for line in parts[name](arguments.data):
            print(line, flush=True)


if __name__ == "__main__":
    main()
