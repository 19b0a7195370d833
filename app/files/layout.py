"""How a delimited file is laid out, judged by its first lines: the separator, the header and where the rows begin."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from app import limits
from app.data.fields import Kind
from app.errors import InvalidInput
from app.files.cells import Dialect
from app.files.choices import SEPARATORS
from app.files.column_options import ColumnOptions
from app.files.names import USUAL_WORDS, count_known, missing_fields
from app.files.options import Options

SAMPLE_CHARACTERS = 2**16
SAMPLE_ROWS = 200
TITLE_ROWS = 30
NOT_A_ROW = r"^(?:(?:#+|%+|//)(?:\s|$)|```|\(\d+ rows?\)$|-{3,}\+[-+]+$)"
"""Comments, code fences, and the rules and footers that psql prints. `#jazz` is a value."""

_NUMERIC = re.compile(r"[-+]?\d[-+\d.,:/ TZ]*")
_VALUE = re.compile(rf"{_NUMERIC.pattern}|true|false|\S+@\S+\.\w+|https?://\S+|[-0-9a-f]{{24,}}", re.IGNORECASE)
_CODE = re.compile(r"\S*[\d@]\S*")  # an id such as u17 or @ana
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_COPY_COMMAND = re.compile(r"^COPY \S+ \((.*)\) FROM stdin;", re.MULTILINE)
_POSTGRES_CELL = re.compile(  # a null, the end mark, an array, or a time whose zone is in whole hours
    r"(?:^|\t)(?:\\N|\\\.|\{[^\t\n:]*\}|\d{4}-\d\d-\d\d [\d:.]+[-+]\d\d)(?:[\t\r]|$)", re.MULTILINE
)


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: list[str] | None
    width: int  # cells in a row, without empty ones at the end of every row
    first_line: int


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)

    @property
    def comment(self) -> bool:
        return re.match(NOT_A_ROW, self.cells[0]) is not None


class _Sample:
    """The first rows, as one dialect cuts them."""

    def __init__(self, text: str, dialect: Dialect, kind: Kind, asked: ColumnOptions) -> None:
        rows = dialect.split(text, 1)[0].head(SAMPLE_ROWS * 2)
        cells = pl.col("cells").list.head(limits.FILE_COLUMNS + 1).list.eval(dialect.value(pl.element()).fill_null(""))
        filled = [_Row(*row) for row in rows.select("line", cells).iter_rows() if any(row[1])]
        self.dialect, self.kind, self.asked = dialect, kind, asked
        self.rows = [row for row in filled if not row.comment][:SAMPLE_ROWS]
        counts = Counter(len(row.cells) for row in reversed(self.rows))
        self.width, agreeing = counts.most_common(1)[0] if counts else (0, 0)
        self.agreement = agreeing / max(len(self.rows), 1)
        # SNAP's files keep their header in the last comment above the rows.
        comments = [row for row in filled if self.rows and row.line < self.rows[0].line][-1:]
        self.known, self.header = self._best_header([*comments, *self.rows[:TITLE_ROWS]])

    def _best_header(self, rows: list[_Row]) -> tuple[int, _Row | None]:
        best: tuple[int, _Row | None] = 0, None
        for row, below in zip(rows, [*rows[1:], None], strict=False):
            if row.comment and self.dialect.separator == "space" and len(row.cells) > 1:
                row = _Row(row.line, row.cells[1:])
            known = count_known(self.kind, row.cells, self.asked)
            enough = 1 if row is self.rows[0] or known == self.width == row.width else 2
            prose = (row.comment or self.dialect.separator == "space") and len(row.cells) != self.width
            recurs = known == 1 < self.width and below and set(filter(None, row.cells)) & set(below.cells)
            if known >= enough and known > best[0] and not (prose or recurs or _is_data(row, below)):
                best = known, row
        return best

    def score(self, least_width: int) -> tuple[bool, int, bool, float]:
        regular = self.agreement >= 0.5 and self.width >= least_width
        return regular or self.known > 1, self.known, self.width > 1, round(self.agreement, 1)


def find_layout(text: str, kind: Kind, options: Options, asked: ColumnOptions) -> Layout:
    """The layout of a file that begins with `text`."""
    text = text[: text.find("\n", SAMPLE_CHARACTERS) + 1] or text
    if copy := _COPY_COMMAND.search(text):
        names = [name.strip(' "') for name in copy[1].split(",")]
        return Layout(Dialect("tab", "postgres"), names, len(names), text.count("\n", 0, copy.end()) + 2)
    separators = [options.separator] if options.separator else list(SEPARATORS)
    if stated := _EXCEL_SEPARATOR.match(text):
        separators = [name for name in SEPARATORS if SEPARATORS[name] == stated[1]] or separators
        text = text[stated.end() - 1 :]
    by_position = len(asked.in_order)
    required = min(len(missing_fields(kind, asked.constants)), 2 if kind.name == "edges" else 3)
    present = [name for name in separators if SEPARATORS[name] in text or name == separators[0]]
    samples = [_Sample(text, _dialect(name, text, options), kind, asked) for name in present]
    sample = max(samples, key=lambda one: (one.width == by_position, one.score(required)))
    if not sample.rows:
        raise InvalidInput("The file has no rows.")
    if sample.width > limits.FILE_COLUMNS:
        raise InvalidInput(f"The file has more than {limits.FILE_COLUMNS:,} columns. Put each record on its own line.")
    return _lay_out(sample, options, by_position)


def _dialect(separator: str, text: str, options: Options) -> Dialect:
    if options.quoting:
        return Dialect(separator, options.quoting)
    if separator == "tab" and _POSTGRES_CELL.search(text):
        return Dialect(separator, "postgres")
    return Dialect(separator, "backslash" if Dialect(separator, "csv").escapes_quotes(text) else "csv")


def _lay_out(sample: _Sample, options: Options, by_position: int) -> Layout:
    rows = sample.rows
    titles = next((index for index, row in enumerate(rows) if not _is_title(row, sample.width)), 0)
    header = _choose_header(sample, rows[titles:], options.header, by_position)
    body = [row for row in rows if row.line > header.line] if header else rows[titles:]
    regular = (row for row in body if len(row.cells) == sample.width or row is body[0])
    width = header.width if header else max(row.width for row in regular)
    if width < by_position <= sample.width:  # The last columns are empty in the sample, or have no name.
        width = by_position
    if not header:
        return Layout(sample.dialect, None, width, body[0].line)
    names = (header.cells + [""] * width)[:width]
    return Layout(sample.dialect, names, width, header.line + 1)


def _choose_header(sample: _Sample, rows: list[_Row], stated: bool | None, by_position: int) -> _Row | None:
    """A row with known names, or else the first of `rows` if it differs in kind from those below."""
    first, *below = rows
    if stated is not None:
        return (sample.header or first) if stated else None
    if sample.known < 2 and _heads_other_values(first, below, _VALUE):
        return first
    if sample.header and (sample.known > 1 or by_position < 2):
        return sample.header
    if sample.header or _heads_other_values(first, below, _CODE) or _is_made_of_usual_words(first, below):
        line = (sample.header or first).line
        raise InvalidInput(f"Line {line} could be a header or a record. Say header=true or header=false.")
    return None


def _is_title(row: _Row, width: int) -> bool:
    return row.width == 1 < width and (len(row.cells) == 1 or " " in row.cells[0]) and not row.cells[0][0].isdigit()


def _is_data(row: _Row, below: _Row | None) -> bool:
    """Whether a row holds numbers, or differs from the next in digits alone: `user1,user2` above `user2,user3`."""
    if any(_NUMERIC.fullmatch(cell) for cell in row.cells):
        return True
    if below is None or row.cells == below.cells or not re.search(r"\d", row.cells[0]):
        return False
    return re.sub(r"\d+", "", "\t".join(row.cells[:2])) == re.sub(r"\d+", "", "\t".join(below.cells[:2]))


def _heads_other_values(row: _Row, below: list[_Row], pattern: re.Pattern[str]) -> bool:
    """Whether no cell of the row fits the pattern, though all those under one of them do. Words alone, or many rows."""
    wordy = len(row.cells) > 1 and not any(re.search(r"\d", cell) for cell in row.cells)
    if len(below) < (1 if wordy and pattern is _VALUE else 2) or any(map(pattern.fullmatch, row.cells)):
        return False
    if _is_data(row, below[0]):
        return False
    columns = zip(row.cells, *(other.cells for other in below), strict=False)
    return any(name and all(map(pattern.fullmatch, cells)) for name, *cells in columns)


def _is_made_of_usual_words(row: _Row, below: list[_Row]) -> bool:
    """As `follower_handle,followed_handle` is, above a row that is not."""

    def usual(cell: str) -> bool:
        return not re.search(r"\d", cell) and not USUAL_WORDS.isdisjoint(re.split(r"[ _]", cell.lower()))

    return bool(below) and all(map(usual, row.cells)) and not any(map(usual, below[0].cells))
