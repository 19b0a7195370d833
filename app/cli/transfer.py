"""`kith import` and `kith export`, which work through the running server."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.folders import Folder, Overwrite, find_files, new_files
from app.cli.output import AsJson, print_counts, print_json, print_table, printable, progress_bar
from app.cli.service import DataDir
from app.data.kinds import KINDS
from app.errors import InvalidInput, TooLarge, Unavailable
from app.files import choices
from app.files.choices import OPTION_HELP, STACK_EXCHANGE

if TYPE_CHECKING:
    import httpx
    from rich.progress import Progress

IMPORT_KINDS = [*KINDS, STACK_EXCHANGE]
PIECE_BYTES = 2**20
LARGE_FILE_BYTES = 2**25
PREVIEW_CHARACTERS = 60
CUT_OFF = "Part of it may have been written. It is safe to import the whole file again."


def _option(name: str) -> Any:
    return typer.Option(f"--{name.replace('_', '-')}", help=OPTION_HELP[name], show_default=False)


def import_files(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"{', '.join(IMPORT_KINDS)}; or a folder.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="One or more files of that kind.", show_default=False)
    ] = None,
    columns: Annotated[str | None, _option("columns")] = None,
    constants: Annotated[list[str] | None, _option("set")] = None,
    attributes: Annotated[str | None, _option("attributes")] = None,
    dry_run: Annotated[bool, _option("dry_run")] = False,
    skip_bad: Annotated[bool, _option("skip_bad")] = False,
    sheet: Annotated[str | None, _option("sheet")] = None,
    encoding: Annotated[str | None, _option("encoding")] = None,
    separator: Annotated[choices.Separator | None, _option("separator")] = None,
    header: Annotated[Literal["true", "false"] | None, _option("header")] = None,
    quoting: Annotated[choices.Quoting | None, _option("quoting")] = None,
    decimal: Annotated[choices.Decimal | None, _option("decimal")] = None,
    dates: Annotated[choices.Dates | None, _option("dates")] = None,
    label_separator: Annotated[choices.LabelSeparator | None, _option("label_separator")] = None,
    ids: Annotated[choices.Ids | None, _option("ids")] = None,
    zeros: Annotated[choices.Zeros | None, _option("zeros")] = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Send files of records to the running server.

    `kith import ratings ratings.csv` reads delimited text or JSON, plain or gzipped, Parquet or Excel.
    `kith import DIR` reads a folder that `kith export` or `kith generate` wrote.
    """
    from app.cli.client import connect

    given = {"columns": columns, "set": constants, "attributes": attributes, "dry_run": dry_run, "skip_bad": skip_bad}
    given |= {"sheet": sheet, "encoding": encoding, "separator": separator, "header": header, "quoting": quoting}
    given |= {"decimal": decimal, "dates": dates, "label_separator": label_separator, "ids": ids, "zeros": zeros}
    options = {name: value for name, value in given.items() if value}
    uploads, results = _uploads(kind, files or []), []
    with connect(data_dir) as http:
        for name, path in uploads:
            results.append({"kind": name, "file": str(path)} | _upload(http, name, path, options))
            if not as_json:
                _describe(results[-1], dry_run=dry_run, briefly=not files)
    if as_json:
        print_json(results)


def export(
    folder: Folder,
    format: Annotated[
        choices.ExportFormat, typer.Option(help="JSON Lines, CSV for a spreadsheet, or Parquet.")
    ] = "jsonl",
    user: Annotated[str | None, typer.Option(help="Only what is held on this user.", show_default=False)] = None,
    overwrite: Overwrite = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Write every record to a folder, one file for each kind. `kith import DIR` reads it back."""
    from app.cli.client import connect

    query, counts = {"format": format} | ({} if user is None else {"user": user}), {}
    with (
        connect(data_dir) as http,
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
            counts[kind] = _count_parquet_rows(file) if format == "parquet" else counter.records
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


def _count_parquet_rows(file: IO[bytes]) -> int:
    import polars as pl

    file.seek(0)
    with open(file.fileno(), "rb", closefd=False) as written:
        return pl.scan_parquet(written).select(pl.len()).collect().item()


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
    import httpx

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
    except (httpx.ReadError, httpx.RemoteProtocolError) as error:
        raise Unavailable(f"{path}: the connection broke ({error}). {CUT_OFF}") from None
    except KeyboardInterrupt:
        typer.echo(f"{path}: once the file has been sent whole, the server goes on with it. {CUT_OFF}", err=True)
        raise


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
    names = "|".join(OPTION_HELP)
    pattern = rf"`({names})`|\b({names})(?==\S)|\b(skip_bad)\b"
    return re.sub(pattern, lambda found: "--" + found[found.lastindex or 0].replace("_", "-"), printable(message))


def _describe(result: dict[str, Any], *, dry_run: bool, briefly: bool) -> None:
    verb, count = ("would write", result["new"] + result["existing"]) if dry_run else ("wrote", result["written"])
    what = "record" if count == 1 else "posts" if result["kind"] == STACK_EXCHANGE else result["kind"]
    lines = [f"{result['file']}: {verb} {count:,} {what} ({result['format']})."]
    if result["existing"] or result["repeated"]:
        changed = f" ({result['changed']:,} would change)" if dry_run else ""
        stored = f"{result['new']:,} new, {result['existing']:,} stored already{changed}"
        lines.append(f"  Rows: {stored}, {result['repeated']:,} repeating an earlier row's key")
    details = {
        "Read": ", ".join(f"{field} = {column}" for field, column in result["columns"].items()),
        "Attributes": ", ".join(f"{name} ({type_name})" for name, type_name in result["attributes"].items()),
        "Ratings": result["rating_range"] and "from {:g} to {:g}".format(*result["rating_range"]),
    }
    notes = {
        "Ignored": ", ".join(result["ignored"]),
        "The columns fit another kind better": result["suggested_kind"],
        "Left out, as they are not rated": result["unrated"],
        "Skipped, as they name something that was deleted": result["skipped"],
        "Superseded by a later record with the same key": result["superseded"],
    }
    for label, value in (notes if briefly else details | notes).items():
        if value:
            lines.append(f"  {label}: {value:,}" if isinstance(value, int) else f"  {label}: {value}")
    if result["rejected"]:
        lines.append(f"  Rejected: {result['rejected']:,}")
        lines += [f"    {_with_flags(problem)}" for problem in result["problems"]]
    typer.echo("\n".join(map(printable, lines)))
    if dry_run and result["preview"] and not briefly:
        fields = list(dict.fromkeys(name for record in result["preview"] for name in record))
        print_table(fields, ([_shorten(record.get(name)) for name in fields] for record in result["preview"]))


def _shorten(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    long = isinstance(value, str) and len(value) > PREVIEW_CHARACTERS
    return value[:PREVIEW_CHARACTERS] + "..." if long else value
