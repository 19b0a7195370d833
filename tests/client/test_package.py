"""The generated code, the types and the distribution."""

import subprocess
import sys
import tomllib
from pathlib import Path

from codegen.modules import generate

ROOT = Path(__file__).parents[2]


def test_the_generated_code_matches_the_servers_schema():
    stale = [path.name for path, source in generate().items() if path.read_text(encoding="utf-8") != source]

    assert not stale, "Run `make client`."


def test_the_client_has_the_servers_version():
    server, client = (tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (ROOT, ROOT / "client"))

    assert client["project"]["version"] == server["project"]["version"]


def test_the_client_imports_nothing_of_the_server():
    code = "import sys, kith_client; print(*{'app', 'fastapi', 'numpy'} & sys.modules.keys())"

    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "client", text=True).split() == []
