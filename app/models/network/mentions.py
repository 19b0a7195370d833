"""Who is named in which text (after Kautz, Selman & Shah, 1997)."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, Rows
from app.data.texts import split_labels
from app.data.world import World

WORD = re.compile(r"@?\w+")
MAX_NAME_WORDS = 8


def _fold(written: list[str]) -> list[str]:
    return " ".join(written).casefold().replace("@", "").split()


class Names:
    """Finds users' names and aliases as whole words, longest first. A name that two users share names neither."""

    def __init__(self, world: World) -> None:
        self._owners: dict[tuple[str, ...], int] = {}
        self._lower_case: set[str] = set()
        users = world.users.rows.n
        for user, name, aliases in zip(
            users.tolist(), world.users.text("name", users), world.users.text("aliases", users), strict=True
        ):
            for spelling in (name, *split_labels(aliases)):
                words = tuple(_fold(WORD.findall(spelling)))
                if 0 < len(words) <= MAX_NAME_WORDS:
                    self._owners[words] = user if self._owners.get(words, user) == user else NOBODY
                    if spelling.islower() and len(words) == 1:
                        self._lower_case.update(words)
        self._single_words = {words[0] for words in self._owners if len(words) == 1}
        self._prefixes = {words[:2] for words in self._owners}

    def __len__(self) -> int:
        return len(self._owners)

    def find(self, text: str) -> Iterator[int]:
        """The users named, in order. "Will" and "@will" name Will; "will" does not, unless he spells it so."""
        written = WORD.findall(text)
        words, next_start = tuple(_fold(written)), 0
        for start, pair in enumerate(zip_longest(words, words[1:])):
            if start >= next_start and (pair[0] in self._single_words or pair in self._prefixes):
                capitalised = written[start][0] == "@" or not written[start].islower() or pair[0] in self._lower_case
                longest = min(MAX_NAME_WORDS, len(words) - start) if pair in self._prefixes else 1
                for end in range(start + longest, start if capitalised else start + 1, -1):
                    if words[start:end] in self._owners:
                        next_start = end
                        yield self._owners[words[start:end]]
                        break


def find_mentions(world: World, authors: Array) -> Rows:
    """Each `user` named in a comment, question or answer (the `context`) whose author is in the mask `authors`."""
    names = Names(world)
    contexts, users, times = [], [], []
    for table_number, table in enumerate((world.comments, world.questions, world.answers) if names else ()):
        rows = table.rows[table.rows.present & authors[table.rows.author]]
        for number, text, at in zip(rows.n.tolist(), table.texts("text", rows), rows.at.tolist(), strict=True):
            named = [user for user in names.find(text) if user != NOBODY]
            users += named
            contexts += [table_number << 32 | number] * len(named)
            times += [at] * len(named)
    return Rows(context=np.array(contexts, np.int64), user=np.array(users, np.int32), at=np.array(times, np.float64))
