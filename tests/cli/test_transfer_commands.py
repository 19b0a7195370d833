import json
import subprocess
import sys
from contextlib import nullcontext

import pytest
from typer.testing import CliRunner

from app.cli import client
from app.cli.main import cli
from app.data.kinds import KINDS
from app.errors import InvalidInput, Unauthorized


@pytest.fixture(scope="module")
def service(new_kith):
    with new_kith() as service:
        service.http.event_hooks["response"].append(client.raise_refusal)
        yield service


@pytest.fixture
def run(service, monkeypatch):
    """Runs a command against the service in this process, and returns what it printed."""
    monkeypatch.setattr(client, "connect", lambda settings: nullcontext(service.http))

    def run(*arguments):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_generated_folder_is_imported_and_exported_whole(run, tmp_path, format):
    made = json.loads(run("generate", tmp_path / "made", "--users", 30, "--now", "2024-01-31", "--json"))

    imported = json.loads(run("import", tmp_path / "made", "--json"))
    exported = json.loads(run("export", tmp_path / "out", "--format", format, "--json"))

    assert {result["kind"]: result["written"] for result in imported} == made == exported
    assert (tmp_path / f"out/messages.{format}").stat().st_mode & 0o077 == 0


def test_a_seed_and_a_time_give_the_same_files_and_nothing_is_overwritten_unasked(run, tmp_path):
    command = "generate", tmp_path, "--users", 20, "--now", "2024-01-31"
    run(*command)
    before = (tmp_path / "ratings.jsonl").read_bytes()

    with pytest.raises(InvalidInput, match="--overwrite"):
        run(*command)
    run(*command, "--overwrite")

    assert (tmp_path / "ratings.jsonl").read_bytes() == before
    assert len(list(tmp_path.iterdir())) == len(KINDS)


def test_a_dry_run_prints_the_rows_as_plain_text(run, tmp_path):
    (tmp_path / "a.csv").write_text("id,title,price\n1,[bold]Tea\x1b[2J,3\n")

    printed = run("import", "items", tmp_path / "a.csv", "--dry-run")

    assert "would write 1 record" in printed
    assert "Ignored: price" in printed
    assert "[bold]Tea [2J" in printed


def test_advice_names_the_commands_own_options(run, tmp_path):
    (tmp_path / "a.csv").write_text("user,item,value,date\na,b,1,01/02/2024\n")

    with pytest.raises(InvalidInput, match=r"a\.csv: Line 2.*--dates=day-first"):
        run("import", "ratings", tmp_path / "a.csv", "--dry-run")
    assert "2024-02-01" in run("import", "ratings", tmp_path / "a.csv", "--dry-run", "--dates=day-first")


@pytest.mark.parametrize(
    ("arguments", "message"), [(["films", "a.csv"], "The kinds are"), (["ratings", "absent.csv"], "is not a file")]
)
def test_a_wrong_kind_or_file_is_named(run, arguments, message):
    with pytest.raises(InvalidInput, match=message):
        run("import", *arguments)


def test_a_wrong_key_says_which_setting_to_change(service):
    with pytest.raises(Unauthorized, match="KITH_API_KEY"):
        service.http.get("/v1/users", headers={"Authorization": "Bearer wrong"})


def test_the_commands_load_no_numerical_library_until_they_run():
    script = "import sys, app.cli.main; sys.exit(len({'numpy', 'polars', 'scipy'} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
