"""Real processes, killed without warning."""

import itertools
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial

import httpx
import psutil
import pytest

from app.store.database import Database
from app.store.embedded import EmbeddedPostgres
from benchmarks.service import KEY, KITH, free_port, serve
from tests.town import ANA, ITEMS, mostly, rating, settle
from tests.waiting import eventually


def child(server, word):
    """The server's own Postgres or worker."""
    children = psutil.Process(server.process.pid).children
    return eventually(lambda: next((c for c in children() if any(a.endswith(word) for a in c.cmdline())), None))


class Traffic:
    """Writes, imports and refreshes that go on, whatever happens, and remember what was acknowledged."""

    def __init__(self):
        self.server, self.acknowledged, self.stopping, self.numbers = None, set(), threading.Event(), itertools.count()

    def write(self):
        item = f"new-{next(self.numbers)}"
        self.server.write("ratings", rating("writer", item))
        self.acknowledged.add(item)

    def upload(self):
        items = [f"new-{next(self.numbers)}" for _ in range(20)]
        self.server.upload("ratings", "user,item,value\n" + "".join(f"writer,{item},4\n" for item in items))
        self.acknowledged.update(items)

    def refresh(self):
        self.server.call("POST", "models/refresh")

    def repeat(self, action, pause):
        while not self.stopping.wait(pause):
            with suppress(AssertionError, httpx.HTTPError, RuntimeError):
                action()


def resumes(server):
    if server.process.poll() is not None:
        pytest.fail(f"The server ended with {server.process.returncode}: {server.log.read_text()[-2000:]}")
    return server.write("users", {"id": "still-here"})


@pytest.mark.parametrize(
    ("kills", "seed"), [(3, 0), *(pytest.param(100, seed, marks=pytest.mark.long) for seed in range(10))]
)
def test_no_acknowledged_write_is_lost_to_kills(folder, kills, seed):
    rng, traffic = random.Random(seed), Traffic()
    with ExitStack() as running, ThreadPoolExecutor() as threads:
        server = traffic.server = settle(running.enter_context(serve(data_dir=folder)))
        jobs = [(traffic.write, 0.02), (traffic.write, 0.05), (traffic.upload, 0.3), (traffic.refresh, 1)]
        busy = [threads.submit(traffic.repeat, *job) for job in jobs]
        try:
            for victim in itertools.islice(itertools.cycle(["worker", "postgres", "api"]), kills):
                time.sleep(rng.uniform(0, 4))
                if victim == "api":
                    server.process.kill()
                    running.close()
                    server = traffic.server = running.enter_context(serve(data_dir=folder))
                else:
                    child(server, victim).kill()
                assert eventually(partial(resumes, server))
                assert len(server.ids(ITEMS, user=ANA)) == 10
        finally:
            traffic.stopping.set()
        assert [job.result() for job in busy] == [None] * len(jobs)

        assert eventually(server.refresh) == server.get("models")["generation"]
        assert len(traffic.acknowledged) > 10 * kills
        assert traffic.acknowledged <= {row["item"] for row in server.everything("ratings", user="writer", n=1000)}
        assert not traffic.acknowledged & {row["id"] for row in server.everything(ITEMS, user="writer", n=1000)}
        print(f"{kills} kills, {len(traffic.acknowledged):,} acknowledged records")


def test_without_postgres_lists_are_served_and_writes_are_refused(folder):
    postgres = EmbeddedPostgres(folder)
    postgres.start()
    with ExitStack() as stack:
        stack.callback(postgres.stop)
        server = settle(stack.enter_context(serve(database_url=postgres.url)))
        postgres.stop()

        assert mostly("jazz", server.ids(ITEMS, user=ANA))
        assert (
            server.http.post("/v1/messages", json=[{"sender": "a", "recipient": "b", "text": "hush"}]).status_code
            == 503
        )
        assert server.http.get("/health/ready").status_code == 200
        assert server.get("models")["database"] is False

        postgres.start()
        assert eventually(lambda: server.write("ratings", rating(ANA, "punk-1")))
        assert eventually(server.refresh) == 2
        assert "hush" not in server.log.read_text()
        assert KEY not in server.log.read_text()


def test_a_frozen_postgres_holds_up_no_list_and_fails_writes_in_time(folder):
    with serve(data_dir=folder) as server:
        settle(server).write("decisions", {"user": "jazz-fan-1", "verdict": "spam", "expires": time.time() + 2})
        postgres = psutil.Process(int((folder / "postgres/data/postmaster.pid").read_text().split()[0]))
        frozen = [postgres, *postgres.children()]
        for process in frozen:
            process.suspend()
        try:
            with ThreadPoolExecutor() as threads:
                write = threads.submit(server.http.post, "/v1/ratings", json=[rating(ANA, "punk-1")], timeout=60)
                while not write.done():
                    assert server.http.get(f"/v1/{ITEMS}?user={ANA}", timeout=8).status_code == 200
                    time.sleep(0.5)
            assert write.result().status_code == 503
            assert server.get("spam/verdicts/jazz-fan-1")["decision"] is None
            assert server.get("models")["database"] is False
        finally:
            for process in frozen:
                process.resume()

        assert eventually(lambda: server.write("ratings", rating(ANA, "punk-2")))


def test_a_second_server_is_refused_and_a_second_worker_takes_over(folder):
    with serve(data_dir=folder) as server, closing(Database(EmbeddedPostgres(folder).url)) as database:
        second = server.command("serve", "--port", free_port())
        assert (second.returncode, second.stderr.count("\n")) == (1, 1)
        assert "running on" in second.stderr

        settle(server)
        standby = subprocess.Popen([*KITH, "worker"], env=server.environment, stderr=subprocess.DEVNULL)
        try:
            first = child(server, "worker")
            first.send_signal(signal.SIGSTOP)
            job = server.call("POST", "models/refresh")["job"]
            with database.begin() as db:  # As if the system had killed it in the middle, for lack of memory.
                db.exec_driver_sql("UPDATE jobs SET state = 'running' WHERE id = %s", (job,))
            first.kill()

            assert "out of memory" in eventually(lambda: server.get("models")["last_failure"])["cause"]
            assert server.get(ITEMS, user=ANA)["generation"] == 1
            assert [server.refresh(), server.refresh()] == [2, 3]
        finally:
            standby.kill()
            standby.wait()
        children = psutil.Process(server.process.pid).children(recursive=True)

    assert eventually(lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children))


def test_a_worker_that_cannot_write_its_files_leaves_the_last_generation_serving(folder):
    with serve(data_dir=folder) as server:
        worker = child(settle(server), "worker")
        worker.rlimit(psutil.RLIMIT_FSIZE, (20_000, psutil.RLIM_INFINITY))

        reply = server.http.post("/v1/models/refresh?wait=true&full=true")

        assert reply.status_code == 500
        assert "File too large" in server.get("models")["last_failure"]["cause"]
        assert server.get(ITEMS, user=ANA)["generation"] == 1
        worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        assert server.refresh() == 2


@pytest.mark.long
def test_memory_and_disk_stay_flat_over_fifty_refreshes(folder):
    def usage():
        parts = (psutil.Process(server.process.pid), child(server, "worker"))
        files = [path for path in folder.rglob("*") if path.is_file() and "pg_wal" not in path.parts]
        return [*(part.memory_info().rss for part in parts), sum(path.stat().st_size for path in files)]

    with serve(data_dir=folder) as server:
        assert server.command("generate", folder / "world", "--users", 200).returncode == 0
        assert server.command("import", folder / "world").returncode == 0
        measured = []
        for round_ in range(60):
            server.write("ratings", rating("passer-by", f"item-{round_}"))
            server.refresh(full=True)
            server.ids(ITEMS, user="passer-by")
            measured.append(usage())

    print("MB of API, worker and disk:", [[round(size / 1e6) for size in measured[k]] for k in (9, 59)])
    assert all(late < 1.15 * early for early, late in zip(measured[9], measured[59], strict=True))
