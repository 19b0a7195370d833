"""Reading the Posts.xml of a Stack Exchange data dump as questions and answers."""

import re
from array import array
from collections.abc import Iterator
from xml.parsers import expat

import numpy as np
import polars as pl

from app import limits
from app.errors import InvalidInput
from app.files.markup import strip_html
from app.files.source import LINE, PROBLEM
from app.files.text import Blocks, line_too_long

QUESTION, ANSWER = "1", "2"  # PostTypeId; the other types are tag wikis and the like
COMMUNITY_BOT = "-1"
CHUNK_BYTES = 2**23
SOURCES = {
    "id": "Id",
    "author": "OwnerUserId",
    "at": "CreationDate",
    "text": "Title + Body",
    "topics": "Tags",
    "question": "ParentId",
    "score": "Score",
    "accepted": "AcceptedAnswerId",
}
_FIELDS = {QUESTION: ("id", "author", "at", "topics"), ANSWER: ("id", "author", "at", "question", "score")}
# XML 1.0 forbids control characters, surrogates and U+FFFE, even as references, but the dumps hold some.
_FORBIDDEN = re.compile(
    r"&#(?:x0*(?:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));", re.IGNORECASE
)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Posts:
    """A stream of posts. Nothing stays in memory but the numbers of the accepted answers, 8 bytes each."""

    def __init__(self) -> None:
        self._accepted = array("q")
        self._rows: dict[str, list[tuple]] = {QUESTION: [], ANSWER: []}
        self._depth = 0
        self._parser = expat.ParserCreate()
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end

    def read(self, blocks: Blocks) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Chunks of questions and of answers, as text cells."""
        fed = taken = 0
        try:
            for _, block in blocks:
                block = _CONTROL_CHARACTERS.sub("", _FORBIDDEN.sub("", block))
                self._parser.Parse(block)
                fed += len(block.encode())
                if fed - self._parser.CurrentByteIndex > 4 * limits.LINE_BYTES:
                    raise line_too_long(self._parser.CurrentLineNumber)
                if fed - taken > CHUNK_BYTES:
                    yield self._take(QUESTION), self._take(ANSWER)
                    taken = fed
            self._parser.Parse("", True)
        except expat.ExpatError as error:
            raise InvalidInput(f"Line {error.lineno} is not valid XML: {expat.ErrorString(error.code)}.") from error
        yield self._take(QUESTION), self._take(ANSWER)
        np.frombuffer(self._accepted, np.int64).sort()

    def accepted(self, answers: pl.Series) -> pl.Series:
        """Which of these answers were accepted. Known only at the end: an answer may come before its question."""
        known = np.frombuffer(self._accepted, np.int64)
        numbers = answers.cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
        return pl.Series(known.searchsorted(numbers, "right") > known.searchsorted(numbers, "left"))

    def _refuse_doctype(self, *_: object) -> None:
        raise InvalidInput("The file has a DOCTYPE, which could define entities. A dump has none: remove it.")

    def _start(self, name: str, post: dict[str, str]) -> None:
        self._depth += 1
        if (self._depth, name) not in ((1, "posts"), (2, "row")):
            line = self._parser.CurrentLineNumber
            raise InvalidInput(f"Line {line} has <{name[:40]}>. Send the dump's Posts.xml: <row> elements in <posts>.")
        if (post_type := post.get("PostTypeId")) not in _FIELDS or "DeletionDate" in post:
            return
        if post.get("OwnerUserId") == COMMUNITY_BOT:
            del post["OwnerUserId"]
        if re.fullmatch(r"[0-9]{1,18}", accepted := post.get("AcceptedAnswerId", "")):
            self._accepted.append(int(accepted))
        text = f"{post.get('Title', '')}\n{strip_html(post.get('Body', ''))}".strip()[: limits.TEXT_CHARACTERS]
        cells = (post.get(SOURCES[field]) for field in _FIELDS[post_type])
        self._rows[post_type].append((self._parser.CurrentLineNumber, None, text, *cells))

    def _end(self, name: str) -> None:
        self._depth -= 1

    def _take(self, post_type: str) -> pl.DataFrame:
        rows, self._rows[post_type] = self._rows[post_type], []
        schema = {LINE: pl.UInt32} | dict.fromkeys((PROBLEM, "text", *_FIELDS[post_type]), pl.String)
        return pl.DataFrame(rows, schema, orient="row")
