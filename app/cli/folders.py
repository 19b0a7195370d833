"""A folder of records, with one file for each kind: what `export` and `generate` write, and `import` reads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from app.data.kinds import KINDS
from app.disk import replacing
from app.errors import InvalidInput
from app.files.choices import ExportFormat, Format

ENDINGS = (".jsonl", ".jsonl.gz", ".csv", ".csv.gz", ".parquet")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to.", show_default=False)]
FileFormat = Annotated[Format, typer.Option(help="JSON Lines, or CSV for a spreadsheet.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names.")]


def find_files(folder: Path) -> list[tuple[str, Path]]:
    """The files that are named after a kind. Users, items and communities come before the records that name them."""
    return [(kind, path) for kind in KINDS for ending in ENDINGS if (path := folder / f"{kind}{ending}").is_file()]


@contextmanager
def new_files(folder: Path, format: ExportFormat, *, overwrite: bool) -> Iterator[dict[str, IO[bytes]]]:
    """A file for each kind, which only its owner can read. None of them gets its name unless all are complete."""
    paths = {kind: folder / f"{kind}.{format}" for kind in KINDS}
    for _, path in find_files(folder):
        if path not in paths.values():
            raise InvalidInput(f"{path} would be mixed up with the new files. Choose another folder.")
        if not overwrite:
            raise InvalidInput(f"{path} exists. Choose another folder, or pass --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        files = {kind: stack.enter_context(replacing(path)) for kind, path in paths.items()}
        yield files
        for file in files.values():
            file.flush()
