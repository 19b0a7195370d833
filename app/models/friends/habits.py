"""What kind of member a user is: how many ties they have, which way those run, and how active they have been lately."""

import numba
import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.friends.graph import INCOMING, OLDEST, OUTGOING, Ties, age, calendar_of

MEMORIES = (0.01, 0.05, 0.2)
"""The shares of history over which an old record fades."""
FADING = np.exp(-np.arange(OLDEST + 1)[:, None] / OLDEST / np.array(MEMORIES))

DIRECTED = ("outgoing", "incoming", "returned")
TIMED = ("newest_tie", "oldest_tie", "ties_now", "ties_lately", "ties_of_late")
TIE_HABITS = ("ties", *DIRECTED, *TIMED)
MESSAGE_HABITS = ("messages_now", "messages_lately", "messages_of_late")


@numba.njit(cache=True, nogil=True)
def tie_habits(ties: Ties) -> Array:
    """(rows and one more of zeros, TIE_HABITS), each as log(1 + x)."""
    starts, _, ways, ages = ties
    habits = np.zeros((len(starts), len(TIE_HABITS)), np.float32)
    for k in range(len(starts) - 1):
        for tie in range(starts[k], starts[k + 1]):
            habits[k, 0] += 1
            habits[k, 1] += ways[tie] & OUTGOING > 0
            habits[k, 2] += ways[tie] & INCOMING > 0
            habits[k, 3] += ways[tie] == OUTGOING | INCOMING
            for memory in range(len(MEMORIES)):
                habits[k, 6 + memory] += FADING[ages[tie], memory]
        if habits[k, 0]:
            habits[k, 4], habits[k, 5] = ages[starts[k]], ages[starts[k + 1] - 1]
        for column in range(len(TIE_HABITS)):
            habits[k, column] = np.log1p(habits[k, column])
    return habits


def message_habits(world: World) -> Array:
    """(users and one more of zeros, MESSAGE_HABITS): how much each has written, whoever it went to."""
    sent = world.messages.rows
    ages = age(sent.at, calendar_of(sent.at))
    counts = [np.bincount(sent.sender, fading[ages], len(world.users) + 1) for fading in FADING.T]
    return np.log1p(np.column_stack(counts), dtype=np.float32)
