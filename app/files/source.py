"""What the reader of each format hands on: chunks of rows, with their cells as text under the file's own names."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import polars as pl

LINE, PROBLEM = "#line", "#problem"
"""Columns beside a row's fields: its number in the file, and the first thing that is wrong with it."""


@dataclass(frozen=True)
class Column:
    text: pl.Series
    types: pl.Series | None = None
    """Where the format has types, each cell's: text, integer, number, flag, list, object, time or other."""


@dataclass(frozen=True)
class Chunk:
    names: list[str]  # of the file's columns; JSON's grow from chunk to chunk
    rows: pl.DataFrame  # LINE and PROBLEM
    column: Callable[[int], Column]  # by index into `names`, so that unused columns cost nothing


@dataclass(frozen=True)
class Source:
    format: str
    chunks: Iterator[Chunk] = field(default_factory=lambda: iter(()))
    unit: str = "Line"  # what LINE counts
    has_header: bool = True
    typed: bool = False
    """Values have types, so text is exactly what was meant and numbers have a decimal point."""
    sparse: bool = False
    """A null cell is a field that the record leaves out. Otherwise it is an empty cell, which means the default."""
    exported: bool = False
    """Kith wrote the file, so nothing in it is open to doubt."""
