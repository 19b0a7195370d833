import json
import re
import stat
import subprocess
import sys

import pytest

from benchmarks.service import KITH, environment, serve
from tests.town import settle


def run(*arguments, **settings):
    return subprocess.run([*KITH, *map(str, arguments)], env=environment(**settings), capture_output=True, text=True)


def test_help_imports_nothing_slow():
    code = "import sys, app.cli.main; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert not {"numpy", "scipy", "numba", "polars", "sqlalchemy", "fastapi", "pydantic", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["serve"], {"rating_scale": "5,1"}, "KITH_RATING_SCALE"),
        (["serve"], {"refresh_seconds": "soon"}, "KITH_REFRESH_SECONDS"),
        (["backup", "nowhere.zip"], {}, "holds no database"),
        (["restore", "missing.zip"], {}, "missing.zip"),
        (["worker"], {"database_url": "mysql://user:hunter2@host"}, "KITH_DATABASE_URL"),
    ],
)
def test_an_error_is_one_line(folder, arguments, settings, cause):
    done = run(*arguments, data_dir=folder, **settings)

    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert "hunter2" not in done.stderr


def test_from_the_first_key_to_a_restore_on_another_postgres(folder, new_database):
    data_dir, backup = folder / "my data", folder / "kith.zip"
    with serve(data_dir=data_dir, api_key=None) as server:
        key = (data_dir / "admin.key").read_text().strip()
        assert key in server.log.read_text()
        assert stat.S_IMODE((data_dir / "admin.key").stat().st_mode) == 0o600
        server.http.headers["Authorization"] = f"Bearer {key}"
        stored = settle(server).everything("ratings", n=1000)

        web_key = run("keys", "add", "web", "--scope", "read,write", data_dir=data_dir).stdout.strip()
        assert re.search(r"web +read, write", run("keys", "list", data_dir=data_dir).stdout)
        assert "scope `admin`" in run("refresh", data_dir=data_dir, api_key=web_key).stderr
        assert run("keys", "revoke", "web", data_dir=data_dir).returncode == 0
        assert json.loads(run("refresh", "--json", data_dir=data_dir).stdout) == {"generation": 2}
        assert re.search(r"NDCG@10.*\n.*\n *auto +all", run("evaluate", data_dir=data_dir).stdout)
        assert json.loads(run("backup", backup, "--json", data_dir=data_dir).stdout)["ratings"] == len(stored)

    with new_database(migrated=False) as external:
        assert run("restore", backup, data_dir=folder, database_url=external.url).returncode == 0
        with serve("--no-worker", database_url=external.url, api_key=None) as restored:
            restored.http.headers["Authorization"] = f"Bearer {key}"
            assert restored.everything("ratings", n=1000) == stored
