"""The moderators' blocklist: words and phrases, which match whole words, and domains, which match their subdomains."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from app.data.world import World
from app.models.base import Reason
from app.models.spam.normalization import HOST, fold, split_links
from app.models.spam.verdict import SUSPECT, VERDICTS

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_TOKEN = regex.compile(rf"(?V1){_UNSPACED}|[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+|\p{{So}}")
"""A word or an emoji. In scripts that are written without spaces, each character."""
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LEET_WORD = re.compile(r"(?<![a-z0-9@$])(?=[0-9@$]*+[a-z])[a-z]*+[0-9@$][a-z0-9@$]*")
_LEET = str.maketrans("013457@$", "oieastas")
_SPELLED_OUT = re.compile(r"(?<!\w)(?:[^\W\d_][ .*_-]){3,}[^\W\d_](?!\w)")
Phrases = dict[str, dict[tuple[str, ...], "Match"]]
"""By first token, then by all tokens."""


class Match(NamedTuple):
    verdict: int
    entry: str

    @property
    def reason(self) -> Reason:
        return Reason("blocklist", f"matches the blocklist's entry `{self.entry}`", [])


class Blocklist:
    """The entries of one moment, indexed so that a search does not grow with their number."""

    def __init__(self, world: World) -> None:
        table = world.blocklist
        self.version = table.version
        self._domains: dict[str, Match] = {}
        self._phrases: Phrases = {}
        self._loose_phrases: Phrases = {}
        rows = table.rows[table.rows.present]
        verdicts = np.array([VERDICTS.index(name) for name in table.kind["verdict"].choices])[rows.verdict]
        for match in sorted(map(Match, verdicts.tolist(), table.names(rows.n))):  # Of equal entries, the severest wins.
            folded = fold(match.entry).strip()
            domain = re.sub(r"^(?:https?://)?(?:www\.|\*?\.)?|/$", "", folded)
            if HOST.fullmatch(domain):
                self._domains[domain] = match
            else:
                _add(self._phrases, re.sub(r"^https?://(?:www\.)?", "", folded), match)
                _add(self._loose_phrases, _loosen(folded), Match(SUSPECT, match.entry))

    def __bool__(self) -> bool:
        return bool(self._domains or self._phrases)

    def find(self, text: str) -> Match | None:
        """The most severe match. One that ignores accents, digits for letters or spacing is `suspect` at most.

        Such a match may be another word: Swedish `höra` is "to hear", and `hora` an insult.
        """
        folded = fold(text)
        matches = [*self._find_domains(folded), *_find_phrases(self._phrases, folded)]
        if not matches and self._phrases:
            matches += _find_phrases(self._loose_phrases, _loosen(split_links(folded)[0]))
        return max(matches, default=None)

    def _find_domains(self, folded: str) -> Iterator[Match]:
        for host in HOST.findall(folded) if self._domains else ():
            labels = host[-253:].split(".")  # No real host name is longer.
            parents = (".".join(labels[first:]) for first in range(len(labels) - 1))
            yield from (self._domains[parent] for parent in parents if parent in self._domains)


def _add(phrases: Phrases, folded: str, match: Match) -> None:
    if tokens := tuple(_TOKEN.findall(folded)):
        phrases.setdefault(tokens[0], {})[tokens] = match


def _find_phrases(phrases: Phrases, folded: str) -> Iterator[Match]:
    tokens = _TOKEN.findall(folded) if phrases else []
    lengths = {first: set(map(len, phrases[first])) for first in phrases.keys() & tokens}
    for start, first in enumerate(tokens) if lengths else ():
        for length in lengths.get(first, ()):
            if match := phrases[first].get(tuple(tokens[start : start + length])):
                yield match


def _loosen(folded: str) -> str:
    """`cásino`, `c4sin0` and `c a s i n o` all become `casino`."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", folded))
    plain = _LEET_WORD.sub(lambda word: word[0].translate(_LEET), plain)
    return _SPELLED_OUT.sub(lambda letters: letters[0][::2], plain)
