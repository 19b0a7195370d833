"""What the readers of each format hand on: rows of text under field names, and where those came from."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from app.data.fields import Kind
from app.errors import InvalidInput
from app.files.names import ColumnMap

LINE, PROBLEM, SHAPE = "#line", "#problem", "#shape"
"""Columns beside the fields: a row's line, what is wrong with it, and a bit for each field that it leaves out."""


@dataclass
class Source:
    """A file's rows, chunk by chunk. `columns` and `ignored` are complete once the chunks have been read."""

    format: str
    chunks: Iterator[pl.DataFrame] = field(default_factory=lambda: iter(()))
    columns: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)

    def note_columns(self, names: Sequence[str], column_map: ColumnMap) -> None:
        self.columns |= {name: " + ".join(names[index] for index in found) for name, found in column_map.items()}
        used = {index for found in column_map.values() for index in found}
        unused = [name[:100] for index, name in enumerate(names) if index not in used]
        self.ignored = list(dict.fromkeys(self.ignored + unused))[:100]


def check_required(kind: Kind, supplied: Collection[str], names: Sequence[str], advice: str = "") -> None:
    for missing in (one for one in kind.fields if one.required and one.name not in supplied):
        example = missing.choices[0] if missing.choices else kind.example[missing.name]
        found = ", ".join(name[:40] for name in names[:12])
        advice += " Counts, such as plays, are `events` with a weight." if missing.name == "value" else ""
        raise InvalidInput(
            f"No column holds `{missing.name}`; the file has {found}. Name it with `columns`, "
            f"or give every row one value, as in set={missing.name}:{example}.{advice}"
        )


def join_time(parts: Sequence[pl.Expr]) -> pl.Expr:
    """One cell from a field's columns: itself, a date and a clock time, or a year, month and day."""
    if len(parts) == 1:
        return parts[0]
    filled = [part.replace("", None) for part in parts]
    return pl.concat_str(filled, separator="-" if len(parts) == 3 else " ", ignore_nulls=True)
