"""`kith recommend`: every user's list of items, in a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app import limits
from app.cli.output import AsJson, print_json, progress_bar
from app.cli.service import DataDir
from app.errors import InvalidInput

if TYPE_CHECKING:
    import httpx

CSV_COLUMNS = {"user": str, "position": int, "item": str, "score": float, "recommendation": str, "arm": str}
BATCH_ROUTE = "/v1/recommendations/batch"
USERS_PER_REQUEST = limits.BATCH_RESULTS // limits.PAGE_RESULTS  # within the limit, whatever the scenario's `n`


def recommend(
    file: Annotated[Path, typer.Argument(help="A .csv gets a row for each result; any other, a line of JSON a user.")],
    scenario: Annotated[str | None, typer.Option(help="One for recommendations/items.", show_default=False)] = None,
    n: Annotated[int | None, typer.Option("-n", "--n", help="Results a user: the scenario's, or 10.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Write every user's list of items to a file, as for a newsletter. It needs an `admin` key."""
    from app.cli.client import connect
    from app.disk import replacing

    if file.is_dir() or not file.parent.is_dir():
        raise InvalidInput(f"{file} should be a file in a folder that exists.")
    if file.exists() and not overwrite:
        raise InvalidInput(f"{file} exists. Choose another name, or add --overwrite.")
    parameters = {name: value for name, value in {"scenario": scenario, "n": n}.items() if value is not None}
    as_csv = file.suffix.lower() == ".csv"
    with connect(data_dir) as http, replacing(file) as output, progress_bar() as bar:
        http.post(BATCH_ROUTE, json=parameters | {"users": []})  # A wrong parameter is refused before any work.
        task = bar.add_task("Listing the users", total=None)
        users = _user_ids(http)
        bar.update(task, description="Recommending", total=len(users))
        output.write(",".join(CSV_COLUMNS).encode() + b"\n" if as_csv else b"")
        for first in range(0, len(users), USERS_PER_REQUEST):
            body = parameters | {"users": users[first : first + USERS_PER_REQUEST]}
            lists = http.post(BATCH_ROUTE, json=body).json()["results"]
            output.write(_csv_rows(lists) if as_csv else _json_lines(lists))
            bar.advance(task, len(lists))
    if as_json:
        print_json({"users": len(users)})
    else:
        typer.echo(f"Wrote the lists of {len(users):,} users to {file}.")


def _user_ids(http: "httpx.Client") -> list[str]:
    query: dict[str, Any] = {"n": limits.PAGE_RESULTS}
    ids: list[str] = []
    while True:
        page = http.get("/v1/users", params=query).json()
        ids += (user["id"] for user in page["results"])
        if not page["next"]:
            return ids
        query["cursor"] = page["next"]


def _json_lines(lists: list[dict[str, Any]]) -> bytes:
    import orjson

    return b"".join(orjson.dumps(one, option=orjson.OPT_APPEND_NEWLINE) for one in lists)


def _csv_rows(lists: list[dict[str, Any]]) -> bytes:
    import polars as pl

    from app.files.formulas import guard

    rows = [
        (one["user"], position, result["id"], result["score"], one["recommendation"], one["arm"])
        for one in lists
        for position, result in enumerate(one["results"], 1)
    ]
    table = pl.DataFrame(rows, CSV_COLUMNS, orient="row")
    guarded = table.with_columns(guard(pl.col(name)).alias(name) for name, type_ in CSV_COLUMNS.items() if type_ is str)
    return guarded.write_csv(include_header=False).encode()
