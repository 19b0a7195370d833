"""Lists in one cell: `Action|Comedy`, JSON's `["a", "b"]`, Postgres's `{a,"b c"}`, and `<a><b>`."""

import re

import orjson
import polars as pl

from app.files.choices import SEPARATORS
from app.files.conventions import Ambiguity, Conventions

LABEL_SEPARATOR = Ambiguity("label_separator", ("pipe", "comma", "semicolon"), "could be one label or several")
_BRACKETED = r"(?s)^(?:\[.*\]|\{.*\}|<.*>)$"
_ELEMENT = re.compile(r"""\s*+(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^,"{}\[\]]++))\s*+(?:,|\Z)""", re.DOTALL)


def read_labels(cells: pl.Series, lines: pl.Series, conventions: Conventions) -> pl.Series:
    """The cells' lists; null where the brackets hold something other than labels."""
    bare = cells.set(cells.str.contains(_BRACKETED).fill_null(False), None)
    piped = bare.str.contains("|", literal=True).fill_null(False)
    # Only the number of labels is compared. A cell with a pipe shows that pipes are the separator.
    counts = [bare.str.count_matches(SEPARATORS[name], literal=True) for name in LABEL_SEPARATOR.choices]
    conventions.choose(LABEL_SEPARATOR, [counts[0], *(count.set(piped, None) for count in counts[1:])], cells, lines)
    separator = SEPARATORS[conventions.choice(LABEL_SEPARATOR) or "pipe"]
    lists = {cell: parse_labels(cell, separator) for cell in cells.drop_nulls().unique()}
    known = pl.Series([*lists.values(), []], dtype=pl.List(pl.String))
    index_of = {cell: index for index, cell in enumerate(lists)}
    return known.gather([index_of.get(cell, len(lists)) for cell in cells])


def parse_labels(cell: str, separator: str = "|") -> list[str] | None:
    if not re.match(_BRACKETED, cell):
        return [label for part in cell.split(separator) if (label := part.strip())]
    if cell[0] == "<":
        return cell[1:-1].split("><")
    try:
        labels = orjson.loads(cell) or []
    except orjson.JSONDecodeError:
        return _split_array(cell[1:-1].strip(), python=cell[0] == "[")
    simple = isinstance(labels, list) and all(type(label) in (str, int) for label in labels)
    return [str(label) for label in labels] if simple else None


def _split_array(inside: str, *, python: bool) -> list[str] | None:
    """The elements of an array as Postgres or Python prints it."""
    labels, position = [], 0
    while position < len(inside):
        if not (element := _ELEMENT.match(inside, position)):
            return None
        double, single, bare = element.groups()
        if single is not None and not python:
            labels.append(f"'{single}'")
        elif bare is None:
            labels.append(re.sub(r"\\(.)", r"\1", single if double is None else double))
        elif bare != "NULL":
            labels.append(bare.strip())
        position = element.end()
    return labels
