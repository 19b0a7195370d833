"""Rate rules, which need no model: a flood of messages to strangers, or one text or link posted again and again.

They make `suspect`, never `spam`: organisers and support staff behave like this too.
"""

import numpy as np

from app.data.fields import DAY, NOBODY
from app.data.rows import Array, Rows, last_of_each
from app.data.sets import distinct
from app.data.world import World
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.contacts import contacts_of
from app.models.spam.minhash import SHORT_LETTERS
from app.models.spam.posts import MESSAGE, batches, known_times, posts_of
from app.models.spam.verdict import Flag, flag_probability
from app.models.spam.window import PostWindow, sketched

STRANGERS = 50
HEARD_SHARE = 0.15  # A flood draws fewer writers than this for each stranger.
COPIES = 8
SHORT_COPIES, SHORT_SHARE = 20, 0.8  # Many people write "thanks!" again and again, but few write nothing else.
CAPTION_LETTERS = 30  # A shorter text beside a link, such as "worth a read", is no copy unless the link is the same.


def flood_threshold(contacts: Rows) -> int:
    """For an app in which hardly anyone replies, where only a sender far beyond the others stands out."""
    strangers = np.bincount(contacts.sender[contacts.cold])
    return max(STRANGERS, 3 * int(np.quantile(strangers[strangers > 0], 0.95, method="lower")))


def find_floods(world: World, users: Array, threshold: int, now: float) -> tuple[dict[int, Flag], Array]:
    """Those of the ascending `users` who flood, and how many strangers each of the users has written to in all.

    A flood is over an account's whole life or its last day of writing, since a hijacked account has an honest past.
    """
    contacts, received = contacts_of(world, users)
    cold = contacts[contacts.cold]
    senders, hearers = np.searchsorted(users, cold.sender), np.searchsorted(users, received.recipient)
    latest = np.full(len(users), -np.inf)
    np.maximum.at(latest, senders, cold.at)
    most = np.zeros(len(users), np.int64)
    for since in (np.full(len(users), -np.inf), np.minimum(latest, now) - DAY):
        strangers = np.bincount(senders[cold.at >= since[senders]], minlength=len(users))
        heard = np.bincount(hearers[received.at >= since[hearers]], minlength=len(users))
        np.maximum(most, strangers * ((strangers >= threshold) & (heard <= HEARD_SHARE * strangers)), out=most)
    starts, times, flags = np.searchsorted(senders, np.arange(len(users) + 1)), known_times(cold.at, now), {}
    for k in np.flatnonzero(most).tolist():
        reason = Reason("flood", f"wrote to {counted(most[k], 'stranger')} who have not answered", [])
        since = float(np.sort(times[starts[k] : starts[k + 1]])[-threshold])
        flags[int(users[k])] = Flag(flag_probability(most[k] / STRANGERS), reason, since)
    return flags, np.diff(starts)


def find_repeats(world: World, window: PostWindow) -> dict[int, Flag]:
    """The authors who have too many copies of one text or link in the window, in public or to different strangers."""
    window.confirm_messages(world, np.flatnonzero(np.isin(window.posts.author, _repeats(window, share=0).author)))
    repeats, flags = _repeats(window), {}
    for k in np.lexsort((repeats.group, repeats.copies)).tolist():  # An author's most repeated comes last, and stays.
        copies, what = int(repeats.copies[k]), "link" if repeats.group[k] < 0 else "text"
        reason = Reason("repeats", f"posted the same {what} {copies:,} times", [])
        flags[int(repeats.author[k])] = Flag(flag_probability(copies / COPIES), reason, float(repeats.since[k]))
    return flags


def find_repeats_in_history(world: World, users: Array) -> dict[int, Flag]:
    """The same among each user's own latest posts, however old they are."""
    flags: dict[int, Flag] = {}
    for batch in batches(users):
        posts = sketched(*posts_of(world, batch))
        flags |= find_repeats(world, PostWindow(posts.replace(at=known_times(posts.at, world.now)), len(posts)))
    return flags


def copies_of_last(world: World, posts: Rows) -> int:
    """How many copies of the last of one author's sketched posts there are, if that is too many. Otherwise 0."""
    window = PostWindow(posts, len(posts))
    window.confirm_messages(world, np.arange(len(posts)))
    groups, repeats = window.groups(COPIES, by_author=True), _repeats(window)
    return int(repeats.copies[np.isin(repeats.group, groups.group[groups.position == len(posts) - 1])].max(initial=0))


def bulk_messages(world: World, user: int) -> Array:
    """The `text_row` of each of the user's latest messages that went, in near-copies, to COPIES strangers or more."""
    posts = sketched(*posts_of(world, np.array([user]), [MESSAGE]))
    window = PostWindow(posts, len(posts))
    window.confirm_messages(world, np.arange(len(posts)))
    groups, repeats = window.groups(COPIES, by_author=True), _repeats(window)
    # A message that shares only a link with the others may say anything beside it.
    is_copy = (groups.group >= 0) | (posts.letters[groups.position] < CAPTION_LETTERS)
    return distinct(posts.text_row[groups.position[is_copy & np.isin(groups.group, repeats.group)]])


def _repeats(window: PostWindow, share: float = SHORT_SHARE) -> Rows:
    """Each `author` and `group` with too many `copies`, and the time `since` which there have been enough."""
    posts, rows = window.posts, window.groups(COPIES, by_author=True)
    is_caption = (posts.letters[rows.position] < CAPTION_LETTERS) & (posts.links[rows.position, 0] != 0)
    rows = rows[(rows.group < 0) | ~is_caption]
    copies = Rows(**{name: vars(posts)[name][rows.position] for name in ("kind", "author", "target", "at", "letters")})
    # Messages to one stranger count once, and public posts each time.
    audience = np.where(copies.kind == MESSAGE, copies.target, -1 - rows.position)
    last = last_of_each(copies.author, rows.group, audience)
    order = last[np.lexsort((-copies.at[last], rows.group[last], copies.author[last]))]
    author, group, copies = copies.author[order], rows.group[order], copies[order]
    ends = last_of_each(author, group) + 1
    counts = np.diff(ends, prepend=0)
    firsts = ends - counts
    written = np.bincount(posts.author[posts.counted & (posts.author != NOBODY)])
    is_short = (group[firsts] >= 0) & (copies.letters[firsts] < SHORT_LETTERS)
    needed = np.where(is_short, SHORT_COPIES, COPIES)
    enough = (counts >= needed) & (~is_short | (counts >= share * written[author[firsts]]))
    firsts = firsts[enough]
    return Rows(
        author=author[firsts],
        group=group[firsts],
        copies=counts[enough],
        since=copies.at[firsts + needed[enough] - 1],
    )
