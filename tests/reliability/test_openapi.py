"""The service against its own schema: fuzzed by Schemathesis, and called through a generated client."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.service import KEY, serve
from tests.town import settle

BIN = Path(sys.executable).parent
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
WALK_THROUGH = """
import sys
from kith_client import AuthenticatedClient
from kith_client.api.operations import refresh_models
from kith_client.api.recommendations import recommend_friends, recommend_items
from kith_client.api.records import write_edges, write_ratings
from kith_client.models import EdgesRecord, EdgesRecordKind, RatingsRecord

client = AuthenticatedClient(base_url=sys.argv[1], token=sys.argv[2])
rated = [("ana", "blue-train"), ("ben", "blue-train"), ("ben", "giant-steps")]
assert write_ratings.sync(client=client, body=[RatingsRecord(user=u, item=i, value=5) for u, i in rated]).written == 3
ties = [EdgesRecord(source="ben", target=friend, kind=EdgesRecordKind.FRIEND) for friend in ("ana", "cy")]
assert write_edges.sync(client=client, body=ties).written == 2
assert refresh_models.sync(client=client, wait=True).generation == 1
for route in (recommend_items, recommend_friends):
    print(route.sync(client=client, user="ana", explain=True).results[0].id)
"""

pytestmark = pytest.mark.long


def run(*command, folder):
    variables = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr[-2000:]
    return done.stdout


def test_fuzzed_requests_get_no_5xx_and_no_reply_outside_the_schema(tmp_path):
    with serve() as server:
        settle(server)
        options = ["--checks", CHECKS, "--max-examples", 25, "--seed", 1, "--phases", "examples,coverage,fuzzing"]
        options += ["--header", f"Authorization: Bearer {KEY}", "--suppress-health-check", "all"]
        options += ["--request-timeout", 300, "--max-redirects", 0]

        report = run(BIN / "schemathesis", "run", server.http.base_url.join("/openapi.json"), *options, folder=tmp_path)

        assert "request_failed" not in server.log.read_text()
        print(report[-600:])


def test_a_generated_client_completes_the_walk_through(tmp_path):
    with serve() as server:
        (tmp_path / "openapi.json").write_bytes(server.http.get("/openapi.json").content)
        options = ["--path", "openapi.json", "--meta", "none", "--output-path", "kith_client"]
        run(BIN / "openapi-python-client", "generate", *options, folder=tmp_path)

        printed = run(sys.executable, "-c", WALK_THROUGH, server.http.base_url, KEY, folder=tmp_path)

    assert printed.split() == ["giant-steps", "cy"]
