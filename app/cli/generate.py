"""`kith generate`."""

import time
from typing import Annotated

import typer

from app.cli.folders import FileFormat, Folder, Overwrite, new_files
from app.cli.output import AsJson, print_counts, progress_bar
from app.data.kinds import KINDS
from app.data.values import parse_time


def generate(
    folder: Folder,
    users: Annotated[int, typer.Option(help="How many people live in it.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and --now give the same files.")] = 0,
    now: Annotated[
        float | None, typer.Option(parser=parse_time, metavar="TIME", help="When its history ends. Default: now.")
    ] = None,
    format: FileFormat = "jsonl",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write an invented social world to a folder, one file for each kind. `kith import DIR` reads it."""
    from app.files.batches import as_frame
    from app.files.writing import spell, write_header, write_rows
    from app.synthetic import world

    counts = dict.fromkeys(KINDS, 0)
    with new_files(folder, format, overwrite=overwrite) as files, progress_bar() as progress:
        task = progress.add_task("Growing friendships", total=None)
        for name, file in files.items():
            file.write(write_header(KINDS[name], format))
        for kind, columns in world.generate(users, seed, int(time.time()) if now is None else now):
            rows = spell(kind, as_frame(kind, columns))
            files[kind.name].write(write_rows(kind, rows, format))
            counts[kind.name] += len(rows)
            progress.update(task, description=f"Writing {kind.name}: {sum(counts.values()):,} records so far")
    print_counts(counts, as_json=as_json)
