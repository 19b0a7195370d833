"""Text normalisation against disguises: case, look-alike letters, invisible characters, handles and tracking codes."""

import re
import unicodedata
from functools import cache
from itertools import chain
from urllib.parse import parse_qsl

import regex

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u0300-\u036f\u20d0-\u20ff]")
"""Also the combining marks that NFKC finds no letter for, such as a strike-through."""
_CAPITAL_BESIDE_LATIN = regex.compile(r"(?<=[A-Za-z])\p{Lu}|\p{Lu}(?=[A-Za-z])")
_DISGUISED_DOT = re.compile(r"[\[(](?:\.|dot)[\])]|。(?=[a-z])")
_STYLED_LETTER = re.compile(r"LATIN (?:LETTER SMALL CAPITAL|CAPITAL LETTER) ([A-Z])$")
_STYLED_BLOCKS = (range(0x250, 0x2B0), range(0x1D00, 0x1D30), range(0xA730, 0xA732), range(0x1F150, 0x1F18A))

# A match cannot start inside a host name, which keeps the search linear.
_HOST = r"(?<![a-z0-9-])(?<![a-z0-9-]\.)(?:[a-z0-9-]++\.)+[a-z0-9-]{2,}+"
HOST = re.compile(_HOST)
_ADDRESS = re.compile(rf"(?P<scheme>https?://)?(?<!@)(?P<host>{_HOST})(?::\d+)?(?P<rest>[/?#][^\s<>\"'\])]*)?")
_DOTTED = re.compile(r"\.[a-z0-9]")
_BARE_HOST = re.compile(r"^www\.|\.(?:com|net|org|info|biz|ly|io|ru|cn|xyz|top|site|online|shop|club)$")
"""Any other host needs a scheme or a path to be a link, or `node.js` would be one."""
_HANDLE = re.compile(r"(?<!\w)@[\w.@-]+")
_PAGE_PARAMETER = re.compile(r"[vpqst]|id|list|page|query|search|title|topic|story|article|item|product|url")
_TRACKING_PARAMETER = re.compile(
    r"utm_.*|.*clid|(?:ref|aff|click|track|invite|promo|camp|sub|source|src|code).*|[su]id"
)


def fold(text: str) -> str:
    """The text in lower case, with look-alikes as ASCII letters (Unicode TS 39). For comparing, not for showing."""
    if not text.isascii():
        capitals, folded = _look_alikes()
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
        # Greek Ν passes for N, but its lower case for v.
        text = _CAPITAL_BESIDE_LATIN.sub(lambda found: capitals.get(found[0], found[0]), text)
        text = text.casefold().translate(folded)
    return _DISGUISED_DOT.sub(".", text.lower())


def split_links(folded: str) -> tuple[str, list[str]]:
    """A folded text without its links and @handles, and its distinct links without their tracking codes."""
    links: dict[str, None] = {}

    def take(found: re.Match[str]) -> str:
        host, rest = found["host"], found["rest"] or ""
        has_path = rest.startswith("/") and host[-1].isalpha()
        if not (found["scheme"] or has_path or _BARE_HOST.search(host)):
            return found[0]
        links[_canonical(host, rest)] = None
        return " "

    if _DOTTED.search(folded):
        folded = _ADDRESS.sub(take, folded)
    return _HANDLE.sub(" ", folded) if "@" in folded else folded, list(links)


def _canonical(host: str, rest: str) -> str:
    """Of the query, only what names a page is kept: a well-known parameter, or a number that is no tracking code."""
    address, _, fragment = rest.rstrip(".,;:!?").partition("#")
    path, _, query = address.partition("?")
    kept = sorted(
        f"{name}={value}"
        for name, value in parse_qsl(query)
        if _PAGE_PARAMETER.fullmatch(name) or (value.isdigit() and not _TRACKING_PARAMETER.fullmatch(name))
    )
    route = f"#{fragment}" if fragment.startswith(("/", "!")) else ""  # of a single-page app
    return host.removeprefix("www.") + path.rstrip("/") + ("?" if kept else "") + "&".join(kept) + route


@cache
def _look_alikes() -> tuple[dict[str, str], dict[int, str]]:
    """ASCII for capitals, and for case-folded letters. Both cases of a letter fold to the same."""
    from confusable_homoglyphs.confusables import confusables_data

    letters = {
        letter: twin["c"]
        for letter, twins in confusables_data.items()
        for twin in twins
        if len(letter) == len(twin["c"]) == 1 and not letter.isascii() and (letter.islower() or letter.isupper())
        if twin["c"].isascii() and twin["c"].isalpha()
    }
    for letter in map(chr, chain(*_STYLED_BLOCKS)):
        if styled := _STYLED_LETTER.search(unicodedata.name(letter, "")):
            letters[letter] = styled[1]
    foldable = (letter for letter in letters if len(letter.casefold()) == 1 and not letter.casefold().isascii())
    lower_case_last = sorted(foldable, key=str.islower)
    capitals = {letter: twin for letter, twin in letters.items() if letter.isupper() and twin.isupper()}
    return capitals, {ord(letter.casefold()): letters[letter].lower() for letter in lower_case_last}
