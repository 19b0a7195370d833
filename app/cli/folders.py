"""A folder of records, with one file for each kind: what `export` and `generate` write, and `import` reads."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.files.options import Format

ENDINGS = (".jsonl", ".jsonl.gz", ".csv", ".csv.gz")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to.", show_default=False)]
FileFormat = Annotated[Format, typer.Option(help="JSON Lines, or CSV for a spreadsheet.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names.")]


def find_files(folder: Path) -> list[tuple[str, Path]]:
    """The files that are named after a kind. Users, items and communities come before the records that name them."""
    return [(kind, path) for kind in KINDS for ending in ENDINGS if (path := folder / f"{kind}{ending}").is_file()]


@contextmanager
def new_files(folder: Path, format: Format, *, overwrite: bool) -> Iterator[dict[str, IO[bytes]]]:
    """A file for each kind, which only its owner can read. None of them gets its name unless all are complete."""
    paths = {kind: folder / f"{kind}.{format}" for kind in KINDS}
    for _, path in find_files(folder):
        if path not in paths.values():
            raise InvalidInput(f"{path} would be mixed up with the new files. Choose another folder.")
        if not overwrite:
            raise InvalidInput(f"{path} exists. Choose another folder, or pass --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {kind: path.with_name(f".{path.name}.part") for kind, path in paths.items()}
    try:
        with ExitStack() as stack:
            yield {kind: stack.enter_context(open(draft, "wb", opener=_private)) for kind, draft in drafts.items()}
        for kind, draft in drafts.items():
            draft.replace(paths[kind])
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
