"""A refresh on a Dask scheduler and two workers on loopback: how much of it is parallel, and how many bytes move."""

import argparse

import numpy as np
import psutil
from distributed import LocalCluster

from app.processes import use_one_blas_thread
from benchmarks.circles import as_csv, generate
from benchmarks.harness import print_table, timed
from benchmarks.service import serve


def processor_seconds(pids: list[int]) -> float:
    processes = [psutil.Process(pid) for pid in pids]
    return sum(sum(p.cpu_times()[:4]) for root in processes for p in (root, *root.children(recursive=True)))


def loopback_bytes() -> int:
    """Dask's alone, on a quiet machine: the embedded Postgres is on a Unix socket."""
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    ratings, ties = generate(parser.parse_args().users, np.random.default_rng(1))
    use_one_blas_thread()
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        serve(dask_scheduler=cluster.scheduler_address) as kith,
    ):
        kith.upload("ratings", as_csv(ratings, user="u", item="i"))
        kith.upload("edges", as_csv(ties, source="u", target="u"))
        remote = [worker.pid for worker in cluster.workers.values()]

        def counters() -> np.ndarray:
            return np.array([processor_seconds(remote), processor_seconds([kith.process.pid]), loopback_bytes()])

        before = counters()
        seconds = timed(kith.refresh)
        on_cluster, here, moved = counters() - before
        fits = {f"{m['task']}/{m['name']}": m["seconds"] for m in kith.get("models")["models"] if m["seconds"]}
    figures = {
        "refresh, s": f"{seconds:.0f}",
        "processor time on the cluster, s": f"{on_cluster:.0f}",
        "processor time in Kith's worker, API and Postgres, s": f"{here:.0f}",
        "share on the cluster": f"{on_cluster / (on_cluster + here):.0%}",
        f"longest fit ({max(fits, key=fits.get)}), s": f"{max(fits.values()):.0f}",
        "moved, MB": f"{moved / 1e6:,.0f}",
    }
    print_table(["", f"{len(ratings):,} ratings"], figures.items())


if __name__ == "__main__":
    main()
