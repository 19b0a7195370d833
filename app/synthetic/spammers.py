"""The generated world's spammers: what they send, who reports them, and what a moderator has decided so far."""

import numpy as np

from app.data.fields import DAY
from app.data.kinds import COMMENTS, DECISIONS, MESSAGES, RATINGS, REPORTS
from app.synthetic import words
from app.synthetic.books import Books
from app.synthetic.simulation import Records, Simulation, distinct, numbered, repeated


def spam(sim: Simulation, books: Books) -> Records:
    """Each spammer sends one advert to many strangers, posts it under books, and rates one obscure book up."""
    adverts = np.array(words.ADVERTS, object)
    senders = np.repeat(sim.spammers, sim.rng.integers(30, 120, len(sim.spammers)))
    senders, victims = distinct(senders, sim.anyone(len(senders)))
    sent, ends = sim.times(len(senders), days=30), (sim.ids[senders], sim.ids[victims])
    yield MESSAGES, {"sender": ends[0], "recipient": ends[1], "text": adverts[senders % len(adverts)], "at": sent}
    replied, reported = sim.chance(0.02, len(sent)), sim.chance(0.05, len(sent))
    reply = {"text": repeated("Who is this?", replied.sum()), "at": sim.after(sent[replied], DAY)}
    yield MESSAGES, {"sender": ends[1][replied], "recipient": ends[0][replied]} | reply
    reported[0] = True
    report = {"reason": repeated("Unwanted adverts", reported.sum()), "at": sim.after(sent[reported], DAY)}
    yield REPORTS, {"reporter": ends[1][reported], "user": ends[0][reported]} | report

    authors = np.repeat(sim.spammers, 6)
    comments = {"id": numbered("advert", len(authors)), "author": sim.ids[authors]}
    comments |= {"item": sim.rng.choice(books.ids, len(authors)), "text": adverts[authors % len(adverts)]}
    yield COMMENTS, comments | {"at": sim.times(len(authors), days=30)}
    ring = len(sim.spammers)
    promotion = {"item": repeated(books.ids[-1], ring), "value": np.full(ring, 5.0), "at": sim.times(ring, days=30)}
    yield RATINGS, {"user": sim.ids[sim.spammers]} | promotion


def moderation(sim: Simulation) -> Records:
    """A third of the spammers have been judged. Some honest people were reported too, and half of them cleared."""
    accused = sim.rng.choice(np.arange(1, sim.honest), len(sim.spammers), replace=False)
    grudges = {"reporter": sim.ids[accused - 1], "user": sim.ids[accused]}
    reported = sim.times(len(accused), days=30)
    yield REPORTS, grudges | {"reason": repeated("Rude in a thread", len(accused)), "at": reported}
    judged = sim.spammers[::3]
    for people, verdict, note, at in (
        (judged, "spam", "Sends adverts to strangers.", sim.times(len(judged), days=1)),
        (accused[::2], "ok", "A quarrel, not spam.", sim.after(reported[::2], DAY)),
    ):
        decision = {"verdict": verdict, "moderator": "demo-moderator", "note": note}
        columns = {name: repeated(value, len(people)) for name, value in decision.items()}
        yield DECISIONS, {"user": sim.ids[people], "at": at} | columns
