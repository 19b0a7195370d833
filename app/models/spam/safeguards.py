"""Safeguards that hold a model's `spam` at `suspect`, since apps act on `spam` without looking."""

import numpy as np

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.spam.account_classifier import AccountClassifier
from app.models.spam.reply_mixture import ReplyMixture
from app.models.spam.track_record import track_record
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN, fitted_verdicts, most_severe

MIN_OVERTURNED, OVERTURNED_SHARE = 5, 1 / 3
PLAUSIBLE_SHARE, MAX_PLAUSIBLE_SHARE = 0.2, 0.6
"""Of the accounts that a model can judge. Moderators' decisions can show that more are plausible, up to the second."""
MIN_IMPLAUSIBLE = 20  # accounts. A share of fewer says little.


def apply_safeguards(
    world: World, replies: ReplyMixture, accounts: AccountClassifier, decided: Array
) -> tuple[Rows, str | None]:
    """Both models' verdicts on every user as one, with the column `held`, and a warning if anybody is held."""
    everyone = np.arange(len(decided))
    by_replies, by_likeness = fitted_verdicts(replies.users, everyone), fitted_verdicts(accounts.users, everyone)
    accused = np.flatnonzero(by_replies.verdict == SPAM)
    if _overturned(decided[accused]):
        by_replies.verdict[accused] = SUSPECT
    else:  # The mixture weighs mutual contacts itself, and a slow campaign has tenure. It does not see answers.
        by_replies.verdict[accused[track_record(world, accused, suspected=accused).accepted > 0]] = SUSPECT

    # Moderators look at doubtful accounts, so spam is hardly commoner among the others than among the decided.
    plausible = np.clip(1.25 * accounts.spam_share, PLAUSIBLE_SHARE, MAX_PLAUSIBLE_SHARE)
    held, warnings = np.zeros(len(decided), bool), []
    for judged, among, share, evidence in (
        (by_replies, np.count_nonzero(world.messages.counts("sender", everyone)), PLAUSIBLE_SHARE, "Lack of replies"),
        (by_likeness, accounts.judged, plausible, "Likeness to decided accounts"),
    ):
        condemned = (judged.verdict == SPAM) & (decided == UNKNOWN)
        if (count := np.count_nonzero(condemned)) >= max(MIN_IMPLAUSIBLE, share * among):
            judged.verdict[judged.verdict == SPAM] = SUSPECT
            held |= condemned
            warnings.append(
                f"{evidence} would make {count:,} of {among:,} accounts `spam`, which is implausibly many. "
                "They are held at `suspect`: decide some of them, to confirm or correct the model."
            )
    users = most_severe(by_replies, by_likeness)
    return users.replace(held=held & (users.verdict != SPAM)), " ".join(warnings) or None


def _overturned(decided: Array) -> bool:
    """If moderators keep clearing the accounts that the lack of replies accuses, it does not mean spam in this app."""
    cleared, upheld = np.count_nonzero(decided == OK), np.count_nonzero(decided == SPAM)
    return bool(cleared >= max(MIN_OVERTURNED, OVERTURNED_SHARE * (cleared + upheld), 0.1 * len(decided)))
