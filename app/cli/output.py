"""What commands print: progress bars and tables for people, JSON for scripts."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.progress import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
        for column, value in zip(table.columns, row, strict=True):
            column.overflow = "fold"
            if type(value) in (int, float):
                column.justify = "right"
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_counts(counts: Mapping[str, int], *, as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        print_table(["kind", "records"], [(kind, count) for kind, count in counts.items() if count])


def progress_bar(*, in_bytes: bool = False) -> "Progress":
    """On standard error, only in a terminal, and gone when it is done. A task with a total shows its percentage."""
    from rich.console import Console
    from rich.progress import BarColumn, FileSizeColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console, amount = Console(stderr=True), FileSizeColumn() if in_bytes else TaskProgressColumn()
    parts = TextColumn("{task.description}", markup=False), BarColumn(), amount, TimeElapsedColumn()
    return Progress(*parts, console=console, transient=True, disable=not console.is_terminal)


def _cell(value: Any) -> str:
    if type(value) is int:
        return f"{value:,}"
    return printable("" if value is None else " | ".join(value) if isinstance(value, list) else str(value))
