"""A refresh on a real Dask scheduler and two workers, on loopback."""

import os
import signal
import threading

import numpy as np
import pytest
from distributed import LocalCluster

from app.settings import Settings
from app.training.pools import open_pool
from app.training.worker import Worker
from tests.town import ANA, CLUBS, FRIENDS, ITEMS


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, memory_limit=0, silence_logs=50) as cluster:
        yield cluster


def die_once(marker, part):
    if part == 3 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return part * part


def test_a_part_whose_machine_dies_is_run_again(cluster, tmp_path):
    with open_pool(Settings(dask_scheduler=cluster.scheduler_address)) as pool:
        squares = pool.map(die_once, tmp_path / "died", range(6))

    assert squares == [0, 1, 4, 9, 16, 25]
    assert (tmp_path / "died").exists()


def total(shared, part):
    assert shared["records"].flags.writeable
    return shared["records"].sum() + shared["stage"] + part


def test_large_arrays_travel_once_for_all_stages(cluster):
    records = np.ones(2**20)
    with open_pool(Settings(dask_scheduler=cluster.scheduler_address)) as pool:
        totals = [pool.map(total, {"records": records, "stage": stage}, [0, 1]) for stage in (0, 10)]

        assert (np.array(totals) - 2**20).tolist() == [[0, 1], [10, 11]]
        assert len(pool.sent) == 1


def test_a_cluster_gives_what_threads_give_though_a_worker_is_killed(cluster, town):
    def lists(service):
        asked = [(ITEMS, "auto"), (ITEMS, "als"), (FRIENDS, "auto"), (CLUBS, "auto"), (CLUBS, "ccf")]
        return [service.get(path, user=ANA, model=model)["results"] for path, model in asked]

    on_threads = lists(town)
    settings = town.runtime.settings.model_copy(update={"dask_scheduler": cluster.scheduler_address})
    town.worker = Worker(settings, town.runtime.database)
    cluster.wait_for_workers(2)
    killer = threading.Timer(1, os.kill, (cluster.workers[0].pid, signal.SIGKILL))

    killer.start()
    town.refresh(full=True)
    killer.join()

    assert "communities/ccf" in town.runtime.state.manifest.models
    assert lists(town) == on_threads
