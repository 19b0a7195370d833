"""Records of honest users and of spammers, for tests."""

import random

LONG_AGO = 1_600_000_000
HONEST_WORDS = "lovely song the drums on this album remind me of summer concert great voice wonderful chorus".split()  # noqa: SIM905
SPAM_WORDS = "free money click here win cash prize visit cheap subscribe channel offer bonus".split()  # noqa: SIM905


def messages(pairs, at=LONG_AGO, **fields):
    return [{"sender": sender, "recipient": recipient, "at": at, **fields} for sender, recipient in pairs]


def chat(people=300):
    """Everyone writes to some of their neighbours on a circle, and four in five answer within an hour."""
    rng = random.Random(0)
    begun = [(k, (k + step) % people) for k in range(people) for step in rng.sample(range(1, 11), rng.randint(3, 9))]
    pairs = [(f"p{a}", f"p{b}") for a, b in begun]
    return messages(pairs) + messages([(b, a) for a, b in pairs if rng.random() < 0.8], LONG_AGO + 3600)


def campaign(spammer, victims=30, *, answering=0.05, at=LONG_AGO, people=300):
    chosen = [f"p{k}" for k in random.Random(spammer).sample(range(people), victims)]
    answers = [(victim, spammer) for victim in chosen[: round(answering * victims)]]
    return messages([(spammer, victim) for victim in chosen], at) + messages(answers, at + 3600)


def ring(members):
    return messages([(a, b) for a in members for b in members if a != b])


def comments(prefix, count, words):
    rng = random.Random(prefix)
    texts = (" ".join(rng.sample(words, 6)) for _ in range(count))
    return [{"id": f"{prefix}{k}", "author": f"{prefix}{k}", "text": text} for k, text in enumerate(texts)]


def decisions(verdict, prefix, count, **fields):
    return [{"user": f"{prefix}{k}", "verdict": verdict, **fields} for k in range(count)]
