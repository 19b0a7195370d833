"""The generated world's spammers: what they send, who reports them, and what a moderator has decided so far."""

import numpy as np

from app.data.kinds import COMMENTS, DECISIONS, MESSAGES, RATINGS, REPORTS
from app.synthetic import words
from app.synthetic.books import Books
from app.synthetic.town import DAY, Records, Town, distinct, numbered, same


def spam(town: Town, books: Books) -> Records:
    """Each spammer sends one advert to many strangers, posts it under books, and rates the same obscure book up."""
    adverts = np.array(words.ADVERTS, object)
    senders = np.repeat(town.spammers, town.rng.integers(30, 120, len(town.spammers)))
    senders, victims = distinct(senders, town.anyone(len(senders)))
    sent, ends = town.times(len(senders), days=30), (town.ids[senders], town.ids[victims])
    yield MESSAGES, {"sender": ends[0], "recipient": ends[1], "text": adverts[senders % len(adverts)], "at": sent}
    replied, reported = town.chance(0.02, len(sent)), town.chance(0.05, len(sent))
    reply = {"text": same("Who is this?", replied.sum()), "at": town.after(sent[replied], DAY)}
    yield MESSAGES, {"sender": ends[1][replied], "recipient": ends[0][replied]} | reply
    reported[0] = True
    report = {"reason": same("Unwanted adverts", reported.sum()), "at": town.after(sent[reported], DAY)}
    yield REPORTS, {"reporter": ends[1][reported], "user": ends[0][reported]} | report

    authors = np.repeat(town.spammers, 6)
    comments = {"id": numbered("advert", len(authors)), "author": town.ids[authors]}
    comments |= {"item": town.rng.choice(books.ids, len(authors)), "text": adverts[authors % len(adverts)]}
    yield COMMENTS, comments | {"at": town.times(len(authors), days=30)}
    ring = len(town.spammers)
    promotion = {"item": same(books.ids[-1], ring), "value": np.full(ring, 5.0), "at": town.times(ring, days=30)}
    yield RATINGS, {"user": town.ids[town.spammers]} | promotion


def moderation(town: Town) -> Records:
    """A third of the spammers have been judged. Some honest people were reported too, and half of them cleared."""
    accused = town.rng.choice(np.arange(1, town.honest), len(town.spammers), replace=False)
    grudges = {"reporter": town.ids[accused - 1], "user": town.ids[accused]}
    reported = town.times(len(accused), days=30)
    yield REPORTS, grudges | {"reason": same("Rude in a thread", len(accused)), "at": reported}
    judged = town.spammers[::3]
    for people, verdict, note, at in (
        (judged, "spam", "Sends adverts to strangers.", town.times(len(judged), days=1)),
        (accused[::2], "ok", "A quarrel, not spam.", town.after(reported[::2], DAY)),
    ):
        decision = {"verdict": verdict, "moderator": "demo-moderator", "note": note}
        columns = {name: same(value, len(people)) for name, value in decision.items()}
        yield DECISIONS, {"user": town.ids[people], "at": at} | columns
