"""A real primary and standby, and a real pooler, on Unix sockets."""

import shutil
import subprocess
from contextlib import ExitStack, closing

import psycopg
import pytest

from app.errors import KithError
from app.store.database import Database
from app.store.embedded import EmbeddedPostgres
from benchmarks.service import serve
from tests.town import ANA, ITEMS, mostly, rating, settle
from tests.waiting import eventually


def socket_folder(postgres):
    return psycopg.conninfo.conninfo_to_dict(postgres.url)["host"]


def execute(postgres, statement):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        return connection.execute(statement).fetchone()[0]


def make_standby(postgres, folder, primary):
    cluster = folder / "postgres/data"
    (cluster / "standby.signal").touch()
    (cluster / "postgresql.auto.conf").write_text(f"primary_conninfo = '{primary.url}'\n")
    postgres.start()


@pytest.mark.long
def test_after_a_failover_writes_and_refreshes_go_to_the_new_primary(folder):
    first_folder, second_folder = folder / "first", folder / "second"
    first_folder.mkdir()
    first, second = EmbeddedPostgres(first_folder), EmbeddedPostgres(second_folder)
    with ExitStack() as stack:
        for postgres in (first, second):
            stack.callback(postgres.stop)
        first.start()
        first.stop()
        subprocess.run(["cp", "-a", first_folder, second_folder], check=True)
        first.start()
        make_standby(second, second_folder, first)
        url = f"host={socket_folder(first)},{socket_folder(second)} user=kith dbname=postgres"
        server = settle(stack.enter_context(serve(database_url=url)))
        server.write("ratings", rating(ANA, "before"))
        written = execute(first, "SELECT n FROM clock")
        eventually(lambda: execute(second, "SELECT n FROM clock") >= written)

        first.stop()
        assert server.http.post("/v1/ratings", json=[rating(ANA, "between")]).status_code == 503
        make_standby(first, first_folder, second)  # The first host in the URL answers again, and only reads.
        execute(second, "SELECT pg_promote()")

        assert mostly("jazz", server.ids(ITEMS, user=ANA))
        assert eventually(lambda: server.write("ratings", rating(ANA, "after")))
        assert eventually(server.refresh) == 2
        assert {"before", "after"} <= {row["item"] for row in server.everything("ratings", user=ANA, n=100)}
        assert "restarting" not in server.log.read_text()


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="needs pgbouncer")
@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_pooler_is_refused_in_transaction_mode_only(folder, mode):
    postgres = EmbeddedPostgres(folder)
    with ExitStack() as stack:
        stack.callback(postgres.stop)
        postgres.start()
        home = folder / "postgres"
        (home / "pooler.ini").write_text(
            f"[databases]\npostgres = host={home} user=kith\n[pgbouncer]\n"
            f"unix_socket_dir = {home}\nlisten_port = 6432\nauth_type = any\npool_mode = {mode}\n"
        )
        as_owner = {"user": home.stat().st_uid, "stderr": subprocess.DEVNULL}
        stack.callback(subprocess.Popen(["pgbouncer", home / "pooler.ini"], **as_owner).kill)
        eventually((home / ".s.PGSQL.6432").exists)
        database = stack.enter_context(closing(Database(f"{postgres.url} port=6432")))

        if mode == "transaction":
            stack.enter_context(pytest.raises(KithError, match="transaction mode"))
        database.require_sessions()
