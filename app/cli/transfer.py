"""`kith import` and `kith export`, which work through the running server."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.folders import FileFormat, Folder, Overwrite, find_files, new_files
from app.cli.output import AsJson, print_counts, print_json, print_table, printable, progress_bar
from app.cli.service import DataDir
from app.data.kinds import KINDS
from app.errors import InvalidInput, TooLarge
from app.files.choices import MEANINGS, STACK_EXCHANGE, Dates, Decimal, LabelSeparator, Quoting, Separator

if TYPE_CHECKING:
    import httpx
    from rich.progress import Progress

IMPORT_KINDS = [*KINDS, STACK_EXCHANGE]
PIECE_BYTES = 2**20
LARGE_FILE_BYTES = 2**25
PREVIEW_CHARACTERS = 60


def _option(name: str) -> Any:
    return typer.Option(f"--{name.replace('_', '-')}", help=MEANINGS[name], show_default=False)


def import_files(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"{', '.join(IMPORT_KINDS)}; or a folder.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="One or more files of that kind.", show_default=False)
    ] = None,
    columns: Annotated[str | None, _option("columns")] = None,
    preset: Annotated[list[str] | None, _option("set")] = None,
    dry_run: Annotated[bool, _option("dry_run")] = False,
    skip_bad: Annotated[bool, _option("skip_bad")] = False,
    encoding: Annotated[str | None, _option("encoding")] = None,
    separator: Annotated[Separator | None, _option("separator")] = None,
    header: Annotated[Literal["true", "false"] | None, _option("header")] = None,
    quoting: Annotated[Quoting | None, _option("quoting")] = None,
    decimal: Annotated[Decimal | None, _option("decimal")] = None,
    dates: Annotated[Dates | None, _option("dates")] = None,
    label_separator: Annotated[LabelSeparator | None, _option("label_separator")] = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Send files of records to the running server.

    `kith import ratings ratings.csv` reads delimited text or JSON Lines, plain or gzipped.
    `kith import DIR` reads a folder that `kith export` or `kith generate` wrote.
    """
    from app.cli.client import connect
    from app.settings import load_settings

    given = {"columns": columns, "set": preset, "dry_run": dry_run, "skip_bad": skip_bad, "encoding": encoding}
    given |= {"separator": separator, "header": header, "quoting": quoting, "decimal": decimal, "dates": dates}
    options = {name: value for name, value in (given | {"label_separator": label_separator}).items() if value}
    uploads, results = _uploads(kind, files or []), []
    with connect(load_settings(data_dir=data_dir)) as http:
        for name, path in uploads:
            results.append({"kind": name, "file": str(path)} | _upload(http, name, path, options))
            if not as_json:
                _describe(results[-1], dry_run=dry_run, briefly=not files)
    if as_json:
        print_json(results)


def export(
    folder: Folder,
    format: FileFormat = "jsonl",
    user: Annotated[str | None, typer.Option(help="Only what is held on this user.", show_default=False)] = None,
    overwrite: Overwrite = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Write every record to a folder, one file for each kind. `kith import DIR` reads it back."""
    from app.cli.client import connect
    from app.settings import load_settings

    query, counts = {"format": format} | ({} if user is None else {"user": user}), {}
    with (
        connect(load_settings(data_dir=data_dir)) as http,
        new_files(folder, format, overwrite=overwrite) as files,
        progress_bar(in_bytes=True) as progress,
    ):
        task = progress.add_task("", total=None)
        for kind, file in files.items():
            progress.update(task, description=f"Exporting {kind}")
            counter = _RecordCounter(format)
            with http.stream("GET", f"/v1/export/{kind}", params=query) as reply:
                for piece in reply.iter_bytes():
                    progress.advance(task, file.write(piece))
                    counter.feed(piece)
            counts[kind] = counter.records
    print_counts(counts, as_json=as_json)


class _RecordCounter:
    """Counts an export's lines, but not CSV's header or its line breaks within quotes."""

    def __init__(self, format: str) -> None:
        self._csv, self._in_quotes = format == "csv", False
        self.records = -self._csv

    def feed(self, piece: bytes) -> None:
        parts = piece.split(b'"') if self._csv else [piece]
        self.records += b"".join(parts[self._in_quotes :: 2]).count(b"\n")
        self._in_quotes ^= len(parts) % 2 == 0


def _uploads(kind: str, files: list[Path]) -> list[tuple[str, Path]]:
    if not files and Path(kind).is_dir():
        if found := find_files(Path(kind)):
            return found
        raise InvalidInput(f"{kind} holds no file named after a kind of record, such as ratings.csv or edges.jsonl.")
    if kind not in IMPORT_KINDS or not files:
        raise InvalidInput(f"Give a folder, or a kind and a file. The kinds are {', '.join(IMPORT_KINDS)}.")
    for path in files:
        if not path.exists() or path.is_dir():
            raise InvalidInput(f"{path} is not a file.")
    return [(kind, path) for path in files]


def _upload(http: "httpx.Client", kind: str, path: Path, options: dict[str, Any]) -> dict[str, Any]:
    from app.files.text import check_size

    size, route = path.stat().st_size if path.is_file() else None, f"/v1/import/{kind}"
    try:
        if size and size > LARGE_FILE_BYTES:  # A wrong key or option should not cost the whole upload.
            check_size(size)
            http.post(route, params=options)
        with progress_bar() as progress:
            return http.post(route, params=options, content=_pieces(path, size, progress)).json()
    except (InvalidInput, TooLarge) as error:
        raise type(error)(f"{path}: {_with_flags(str(error))}") from None


def _pieces(path: Path, size: int | None, progress: "Progress") -> Iterator[bytes]:
    task = progress.add_task(f"Sending {path.name}", total=size)
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece
            progress.advance(task, len(piece))
    progress.remove_task(task)
    progress.add_task(f"Checking and storing {path.name}", total=None)


def _with_flags(message: str) -> str:
    """The server's advice, with its query parameters spelled as this command's options."""
    names = "|".join(MEANINGS)
    pattern = rf"`({names})`|\b({names})(?==\S)|\b(skip_bad)\b"
    return re.sub(pattern, lambda found: "--" + found[found.lastindex or 0].replace("_", "-"), printable(message))


def _describe(result: dict[str, Any], *, dry_run: bool, briefly: bool) -> None:
    verb, count = ("would write", result["rows"]) if dry_run else ("wrote", result["written"])
    what = "record" if count == 1 else "posts" if result["kind"] == STACK_EXCHANGE else result["kind"]
    lines = [f"{result['file']}: {verb} {count:,} {what} ({result['format']})."]
    if result["columns"] and not briefly:
        lines.append("  Read: " + ", ".join(f"{field} = {column}" for field, column in result["columns"].items()))
    if result["ignored"]:
        lines.append("  Ignored: " + ", ".join(result["ignored"]))
    if result["skipped"]:
        lines.append(f"  Skipped, as they name something that was deleted: {result['skipped']:,}")
    if result["rejected"]:
        lines.append(f"  Rejected: {result['rejected']:,}")
        lines += [f"    {_with_flags(problem)}" for problem in result["problems"]]
    typer.echo("\n".join(map(printable, lines)))
    if dry_run and result["preview"] and not briefly:
        fields = list(dict.fromkeys(name for record in result["preview"] for name in record))
        print_table(fields, ([_shorten(record.get(name)) for name in fields] for record in result["preview"]))


def _shorten(value: Any) -> Any:
    long = isinstance(value, str) and len(value) > PREVIEW_CHARACTERS
    return value[:PREVIEW_CHARACTERS] + "..." if long else value
