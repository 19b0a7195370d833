"""Public data sets, read into Kith's record kinds. docs/accuracy.md lists them, with their authors."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

Tables = dict[str, pd.DataFrame]
"""Record kind -> rows. Ids are text and `at` is in Unix seconds."""


def table(path: Path, columns: str, sep: str = r"\s+", **options: object) -> pd.DataFrame:
    """Read a headerless file; a column named `_` is dropped."""
    named = {place: name for place, name in enumerate(columns.split()) if name != "_"}
    rows = pd.read_csv(path, sep=sep, header=None, usecols=list(named), dtype=str, **options)
    rows = rows.rename(columns=named)
    for number in rows.columns.intersection(["value", "weight", "at"]):
        rows[number] = pd.to_numeric(rows[number])
    return rows


def seconds(dates: pd.Series) -> pd.Series:
    return (pd.to_datetime(dates, format="ISO8601") - pd.Timestamp(0)) // pd.Timedelta(seconds=1)


def edges(pairs: pd.DataFrame, kind: str) -> pd.DataFrame:
    """One row per tie, without self-loops; a friendship is listed in one direction."""
    pairs = pairs[pairs.source != pairs.target]
    if kind == "friend":
        ends = pairs[["source", "target"]]
        pairs = pairs.assign(source=ends.min(axis=1), target=ends.max(axis=1))
    return pairs.drop_duplicates(["source", "target"]).assign(kind=kind).reset_index(drop=True)


def last_ratings(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values("at", kind="stable") if "at" in rows else rows
    return rows.drop_duplicates(["user", "item"], keep="last").reset_index(drop=True)


def messages(rows: pd.DataFrame) -> Tables:
    return {"messages": rows[rows.sender != rows.recipient].drop_duplicates().reset_index(drop=True)}


def first_contacts(world: Tables) -> Tables:
    """Treat the first message between two people as the start of a friendship."""
    sent = world["messages"].sort_values("at", kind="stable")
    ties = edges(sent.rename(columns={"sender": "source", "recipient": "target"}), "friend")
    return {**world, "edges": ties}


def filmtrust(data: Path) -> Tables:
    return {
        "ratings": last_ratings(table(data / "filmtrust/ratings.txt", "user item value")),
        "edges": edges(table(data / "filmtrust/trust.txt", "source target"), "trust"),
    }


def ciaodvd(data: Path) -> Tables:
    rows = table(data / "ciaodvd/movie-ratings.txt", "user item genre _ value day", ",")
    genres = rows.groupby("item").genre.agg(lambda names: sorted(set(names)))
    return {
        "items": pd.DataFrame({"id": genres.index, "categories": genres.to_numpy()}),
        "ratings": last_ratings(rows[["user", "item", "value"]].assign(at=seconds(rows.day))),
        "edges": edges(table(data / "ciaodvd/trusts.txt", "source target", ","), "trust"),
    }


def lastfm(data: Path) -> Tables:
    def read(name: str, columns: str, **options: object) -> pd.DataFrame:
        return table(data / "lastfm-2k" / name, columns, "\t", skiprows=1, quoting=3, **options)

    words = read("tags.dat", "id tag", encoding="latin-1", keep_default_na=False)
    tags = read("user_taggedartists.dat", "user item id").merge(words)
    return {
        "event_kinds": pd.DataFrame({"id": ["play"], "public": [True]}),  # As they are on Last.fm.
        "items": read("artists.dat", "id title", keep_default_na=False),
        "events": read("user_artists.dat", "user item weight").assign(kind="play"),
        "tags": tags[["user", "item", "tag"]].drop_duplicates(),
        "edges": edges(read("user_friends.dat", "source target"), "friend"),
    }


def movielens(data: Path) -> Tables:
    films = table(data / "ml-latest-small/movies.csv", "id title categories", ",", skiprows=1)
    return {
        "items": films.assign(categories=films.categories.str.split("|")),
        "ratings": table(data / "ml-latest-small/ratings.csv", "user item value at", ",", skiprows=1),
    }


def facebook(data: Path) -> Tables:
    pairs = table(data / "ego-facebook/facebook_combined.txt.gz", "source target")
    return {"edges": edges(pairs, "friend")}


def college(data: Path) -> Tables:
    return messages(table(data / "collegemsg/CollegeMsg.txt", "sender recipient at"))


def dnc(data: Path) -> Tables:
    return messages(table(data / "email-dnc/email-dnc.edges", "sender recipient at", ","))


def eu_core(data: Path) -> Tables:
    return messages(table(data / "email-eu-core/email-Eu-core.txt", "sender recipient"))


def urv(data: Path) -> Tables:
    """The published network keeps only pairs who wrote in both directions."""
    one_way = table(data / "arenas-email/out.arenas-email", "sender recipient", comment="%")
    back = one_way.rename(columns={"sender": "recipient", "recipient": "sender"})
    return messages(pd.concat([one_way, back]))


def meetup(data: Path) -> Tables:
    folder = data / "meetup-nashville"
    members = table(folder / "member-to-group-edges.csv", "user community", ",", skiprows=1)
    return {
        "communities": table(folder / "meta-groups.csv", "id name _ _ description", ",", skiprows=1),
        "memberships": members.drop_duplicates(),
    }


def reddit(data: Path) -> Tables:
    folder = data / "reddit-subs"
    subs = table(folder / "nodes_subreddit_1000.csv", "id _ description", ",", skiprows=1).dropna()
    members = table(folder / "edges_50K.csv", "user community", ",", skiprows=1).dropna()
    return {
        "communities": subs.drop_duplicates("id").assign(name=subs.id),
        "memberships": members[members.community.isin(subs.id)].drop_duplicates(),
    }


def stack_exchange(posts_xml: Path) -> Tables:
    posts = pd.DataFrame(row.attrib for row in ElementTree.parse(posts_xml).getroot())
    body = posts.Body.map(lambda markup: html.unescape(re.sub(r"<[^>]+>", " ", markup)))
    topics = posts.Tags.fillna("").str.findall(r"<([^>]+)>")
    return questions_and_answers(posts.assign(text=posts.Title.fillna("") + " " + body, topics=topics))


def questions_and_answers(posts: pd.DataFrame) -> Tables:
    posts = posts.dropna(subset="OwnerUserId").assign(at=lambda p: seconds(p.CreationDate))
    posts = posts.rename(columns={"Id": "id", "OwnerUserId": "author", "ParentId": "question"})
    posts = posts.assign(text=posts.text.str.strip().str.slice(0, 5000))
    questions = posts[posts.PostTypeId == "1"]
    answers = posts[(posts.PostTypeId == "2") & posts.question.isin(questions.id)]
    answers = answers.assign(accepted=answers.id.isin(questions.AcceptedAnswerId))
    return {
        "questions": questions[["id", "author", "topics", "text", "at"]],
        "answers": answers[["id", "question", "author", "accepted", "text", "at"]],
    }


def amazon_reviewers(data: Path) -> Tables:
    """`truth` holds the published labels; it is never sent to the service."""
    labels = table(data / "amazon-spammers/labels.txt", "user spam")
    ratings = last_ratings(table(data / "amazon-spammers/profiles.txt", "user item value"))
    labels = labels[labels.user.isin(ratings.user)]
    return {"ratings": ratings, "truth": labels.assign(spam=labels.spam == "1")}


def youtube_comments(data: Path) -> Tables:
    videos = sorted((data / "youtube-spam").glob("*.csv"))
    rows = pd.concat(
        table(path, "id author _ text spam", ",", skiprows=1).assign(item=path.stem) for path in videos
    ).drop_duplicates("id")
    spam = (rows.spam == "1").groupby(rows.author).any()
    return {
        "comments": rows[["id", "author", "item", "text"]],
        "truth": pd.DataFrame({"user": spam.index, "spam": spam.to_numpy()}),
    }


SETS: dict[str, Callable[[Path], Tables]] = {
    "filmtrust": filmtrust,
    "ciaodvd": ciaodvd,
    "lastfm": lastfm,
    "movielens": movielens,
    "facebook": facebook,
    "college": college,
    "college-contacts": lambda data: first_contacts(college(data)),
    "dnc": dnc,
    "eu-core": eu_core,
    "urv": urv,
    "meetup": meetup,
    "reddit": reddit,
    "quantum": lambda data: stack_exchange(data / "se-quantumcomputing/Posts.xml"),
    "beer": lambda data: stack_exchange(data / "se-beer/Posts.xml"),
    "amazon": amazon_reviewers,
    "youtube": youtube_comments,
}
