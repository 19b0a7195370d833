"""Each task hides part of a data set and says what the right answers are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.datasets import Tables

MAX_QUERIES = 3000


@dataclass(frozen=True)
class Split:
    known: Tables
    truth: pd.DataFrame
    """Ranking tasks: `query` and `target`, one row per right answer."""


def without_pairs(rows: pd.DataFrame, hidden: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    return rows[~pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(hidden[key]))]


def sample_queries(truth: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    chosen = rng.permutation(sorted(set(truth["query"])))[:MAX_QUERIES]
    return truth[truth["query"].isin(chosen)].reset_index(drop=True)


def hide_feedback(world: Tables, hidden: pd.DataFrame, rng: np.random.Generator) -> Split:
    """Only hidden items that the user liked are right answers."""
    known = dict(world)
    for kind in {"ratings", "events", "tags"} & set(world):
        known[kind] = without_pairs(world[kind], hidden, ["user", "item"])
    if "value" in hidden:
        hidden = hidden[hidden.value >= 0.7 * world["ratings"].value.max()]
    truth = hidden.rename(columns={"user": "query", "item": "target"})[["query", "target"]]
    return Split(known, sample_queries(truth, rng))


def items(world: Tables, rng: np.random.Generator) -> Split:
    """Hide each user's latest fifth of feedback, or a random fifth where there are no times."""
    rows = world["ratings" if "ratings" in world else "events"].sample(frac=1, random_state=rng)
    rows = rows.sort_values("at", kind="stable") if "at" in rows else rows
    by_user = rows.groupby("user")
    latest = by_user.cumcount(ascending=False) < (by_user.item.transform("size") / 5).round()
    split = hide_feedback(world, rows[latest], rng)
    if "at" not in rows:
        return split
    # Each history is moved to end on one day, so that every user is asked about "now".
    known = split.known["ratings"]
    moved = known["at"] - known.groupby("user")["at"].transform("max") + known["at"].max()
    return Split({**split.known, "ratings": known.assign(at=moved)}, split.truth)


def newcomers(world: Tables, rng: np.random.Generator) -> Split:
    """Hide all feedback of a fifth of the users who have ties: only their ties are known."""
    rows = world["ratings" if "ratings" in world else "events"]
    ties = world["edges"]
    tied = set(ties.source) | set(ties.target[ties.kind == "friend"])
    users = rng.permutation(sorted(tied & set(rows.user)))
    new = users[: len(users) // 5]
    if "tags" in world:
        world = {**world, "tags": world["tags"][~world["tags"].user.isin(new)]}
    return hide_feedback(world, rows[rows.user.isin(new)], rng)


def ratings(world: Tables, rng: np.random.Generator) -> Split:
    """Hide a random fifth; `truth` is `user`, `item`, `value`."""
    hidden = world["ratings"].sample(frac=0.2, random_state=rng)
    known = {**world, "ratings": world["ratings"].drop(hidden.index)}
    return Split(known, hidden[["user", "item", "value"]].reset_index(drop=True))


def friends(world: Tables, rng: np.random.Generator) -> Split:
    """Hide the latest fifth of ties, or a random fifth where there are no times."""
    ties = world["edges"].sample(frac=1, random_state=rng)
    known = dict(world)
    if "at" in ties:
        cut = ties["at"].quantile(0.8)
        known = {kind: rows[rows["at"] < cut] if "at" in rows else rows for kind, rows in world.items()}
    else:
        known["edges"] = ties.iloc[len(ties) // 5 :].sort_index()
    hidden = ties.drop(known["edges"].index)
    truth = hidden.rename(columns={"source": "query", "target": "target"})
    mirrored = hidden[hidden.kind == "friend"].rename(columns={"target": "query", "source": "target"})
    truth = pd.concat([truth, mirrored])[["query", "target"]]
    present = set(known["edges"].source) | set(known["edges"].target)
    return Split(known, sample_queries(truth[truth["query"].isin(present) & truth.target.isin(present)], rng))


def communities(world: Tables, rng: np.random.Generator) -> Split:
    """Hide one membership of each sampled user who has two or more (Chen et al., 2008)."""
    rows = world["memberships"].sample(frac=1, random_state=rng)
    several = rows[rows.duplicated("user", keep=False)].drop_duplicates("user")
    truth = sample_queries(several.rename(columns={"user": "query", "community": "target"}), rng)
    hidden = truth.rename(columns={"query": "user", "target": "community"})
    kept = without_pairs(world["memberships"], hidden, ["user", "community"])
    return Split({**world, "memberships": kept}, truth[["query", "target"]])


def experts(world: Tables, rng: np.random.Generator) -> Split:
    """Hide the latest quarter of questions. The query is one of them; the target wrote its
    accepted answer and had answered before. `truth` also has its `author`, `topics` and `text`."""
    questions, answers = world["questions"], world["answers"]
    cut = questions["at"].quantile(0.75)
    known = {"questions": questions[questions["at"] < cut], "answers": answers[answers["at"] < cut]}
    known["answers"] = known["answers"][known["answers"].question.isin(known["questions"].id)]
    best = answers[answers.accepted & answers.author.isin(known["answers"].author)]
    best = best[["question", "author"]].rename(columns={"question": "query", "author": "target"})
    truth = best.merge(questions[questions["at"] >= cut].rename(columns={"id": "query"}))
    return Split(known, sample_queries(truth[truth.target != truth.author], rng))


Sent = tuple[str, str, float]


def paper_traffic(spammer: str, people: np.ndarray, rng: np.random.Generator) -> list[Sent]:
    size = rng.choice(np.arange(1, 9), p=[0.664, 0.171, 0.07, 0.04, 0.024, 0.014, 0.01, 0.007])
    targets = rng.choice(people, size, replace=False)
    return [(spammer, target, 0) for target in targets] + [(t, spammer, 0) for t in targets if rng.random() < 0.05]


def campaign_traffic(spammer: str, ring: np.ndarray, real: pd.DataFrame, rng: np.random.Generator) -> list[Sent]:
    """Repeats, replies and unprompted contacts are there so that their absence gives no spammer away."""
    times = real["at"].to_numpy() if "at" in real else np.zeros(1)
    repeats = real.value_counts(["sender", "recipient"]).sort_index()
    reach = repeats.groupby("recipient").size()
    size = min(int(np.exp(rng.uniform(np.log(12), np.log(150)))), len(reach) // 2)
    targets = rng.choice(reach.index, size, replace=False, p=reach / reach.sum() if len(ring) else None)
    starts = rng.choice(times, size) if len(ring) else rng.choice(times) + rng.integers(0, 4 * 3600, size)
    reply_rate = rng.uniform(0.01, 0.1)

    def write(sender: str, recipient: str, start: float) -> list[Sent]:
        later = rng.integers(60, 3 * 86_400, min(rng.choice(repeats.to_numpy()), 20) - 1)
        return [(sender, recipient, start + delay) for delay in (0, *later)]

    rows = []
    for target, start in zip(targets, starts, strict=True):
        rows += write(spammer, target, start)
        if rng.random() < reply_rate:
            rows += write(target, spammer, start + rng.integers(60, 86_400))
    for stranger in rng.choice(real.sender, rng.poisson(1)):
        rows += write(stranger, spammer, rng.choice(times))
    for partner in rng.permutation(ring)[: size // 4]:
        start = rng.choice(times)
        rows += write(spammer, partner, start) + write(partner, spammer, start + rng.integers(60, 86_400))
    return rows


def mock_spammers(world: Tables, rng: np.random.Generator, style: str) -> Split:
    """Add simulated senders to a real message network; `truth` is `user`, `spam`.

    paper:  as many as there are real users; most write to one or two people (Lam and Yeung, 2007).
    bulk:   5% of the real users; each writes to 12-150 people within a few hours.
    ring:   as bulk, but spread over the whole period, aimed at well-connected people, and
            swapping messages with one another to fake reciprocity.
    clean:  nobody is added.
    """
    real = world["messages"]
    people = np.array(sorted(set(real.sender) | set(real.recipient)))
    count = {"paper": len(people), "clean": 0}.get(style, max(20, len(people) // 20))
    added = np.array([f"added-{number}" for number in range(count)], dtype=object)
    rows = []
    for spammer in added:
        ring = added[added != spammer] if style == "ring" else added[:0]
        rows += paper_traffic(spammer, people, rng) if style == "paper" else campaign_traffic(spammer, ring, real, rng)
    mock = pd.DataFrame(rows, columns=["sender", "recipient", "at"])[list(real.columns)].drop_duplicates()
    # Every account is renamed at random, so that an id says nothing about its label.
    everyone = np.concatenate([people, added])
    alias = dict(zip(everyone, (f"u{number}" for number in rng.permutation(len(everyone))), strict=True))
    sent = pd.concat([real, mock] if count else [real]).sample(frac=1, random_state=rng)
    sent = sent.assign(sender=sent.sender.map(alias), recipient=sent.recipient.map(alias))
    truth = pd.DataFrame({"user": map(alias.get, everyone), "spam": np.isin(everyone, added)})
    return Split({"messages": sent}, truth[truth.user.isin(sent.sender)].reset_index(drop=True))


def labelled_spammers(world: Tables, rng: np.random.Generator) -> Split:
    """Moderators have decided a tenth of the accounts (`decisions`); the rest are to be judged."""
    decided = world["truth"].sample(frac=0.1, random_state=rng)
    known = {kind: rows for kind, rows in world.items() if kind != "truth"}
    verdicts = decided.assign(verdict=np.where(decided.spam, "spam", "ok"))[["user", "verdict"]]
    return Split({**known, "decisions": verdicts}, world["truth"].drop(decided.index))
