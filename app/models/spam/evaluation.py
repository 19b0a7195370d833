"""The spam models' scores on moderators' decisions that they did not learn from."""

import numpy as np

from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.models.base import Score, Training
from app.models.spam.registry import MODELS
from app.models.spam.verdict import OK, SPAM, SUSPECT, decided_verdicts

HELD_OUT = 1 / 3
MIN_CASES = 3  # held-out decisions of each kind


def evaluate(world: World, training: Training) -> list[Score]:
    """Each model's `spam`, and `auto` with its suspects too, against a third of the decisions of each kind.

    Moderators mostly see doubtful accounts, so false alarms among all honest users are likely to be rarer than here.
    """
    rng, everyone = np.random.default_rng(training.seed), np.flatnonzero(world.users.rows.present)
    decided = decided_verdicts(world, everyone, world.now)
    kinds = [rng.permutation(everyone[decided == verdict]) for verdict in (SPAM, OK)]
    spammers, cleared = (users[: round(len(users) * HELD_OUT)] for users in kinds)
    if min(len(spammers), len(cleared)) < MIN_CASES:
        return []
    users = distinct(spammers, cleared)
    known = world.with_tables(decisions=world.decisions.where(~np.isin(world.decisions.rows.user, users)))
    verdicts = {name: each.fit(known, training).judge(known, users, world.now).verdict for name, each in MODELS.items()}
    flags = {name: verdict == SPAM for name, verdict in verdicts.items()}
    flags["auto, with suspects"] = verdicts["auto"] >= SUSPECT
    spam = np.isin(users, spammers)
    return [Score("spam", name, "all", len(users), error_rates(flagged, spam)) for name, flagged in flags.items()]


def error_rates(flagged: Array, spam: Array) -> dict[str, float]:
    """False alarms are the share of honest accounts that are flagged."""
    caught = np.count_nonzero(flagged & spam)
    return {
        "precision": float(caught / max(flagged.sum(), 1)),
        "recall": float(caught / max(spam.sum(), 1)),
        "F1": float(2 * caught / max(flagged.sum() + spam.sum(), 1)),
        "false alarms": float((flagged.sum() - caught) / max((~spam).sum(), 1)),
    }
