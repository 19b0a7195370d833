"""`kith keys`, which works through the running server."""

import sys
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from app.cli.output import AsJson, print_json, print_table
from app.cli.service import DataDir

keys = typer.Typer(help="Make, list and revoke keys.", no_args_is_help=True)
KeyName = Annotated[str, typer.Argument(metavar="NAME", help="What the key is for, such as `web`.")]


def _call(data_dir: Path | None, method: str, path: str = "", body: object = None) -> Any:
    from app.cli.client import connect

    with connect(data_dir) as http:
        reply = http.request(method, f"/v1/keys{path}", json=body)
    return reply.json() if reply.content else None


@keys.command()
def add(
    name: KeyName,
    scope: Annotated[list[str], typer.Option(help="read, write, moderate or admin. Repeat it for several.")] = ["read"],  # noqa: B006
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Make a key and print it, this once."""
    made = _call(data_dir, "POST", body={"name": name, "scopes": ",".join(scope).split(",")})
    if as_json:
        print_json(made)
    else:
        print(f"Scopes: {', '.join(made['scopes'])}. Keep this key; it cannot be shown again.", file=sys.stderr)
        print(made["key"])


@keys.command("list")
def list_keys(data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Show the keys' names and scopes."""
    stored = _call(data_dir, "GET")["results"]
    if as_json:
        print_json(stored)
    else:
        print_table(
            ["name", "scopes", "made"], [(k["name"], ", ".join(k["scopes"]), k["created"][:10]) for k in stored]
        )


@keys.command()
def revoke(name: KeyName, data_dir: DataDir = None) -> None:
    """Revoke a key, from the next request on."""
    _call(data_dir, "DELETE", "/" + quote(name, safe="").replace(".", "%2E"))
