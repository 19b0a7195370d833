"""A refresh on a Dask scheduler and two workers on loopback, beside one on threads."""

import argparse

import numpy as np
import psutil
from distributed import LocalCluster

from app.processes import use_one_blas_thread
from benchmarks.circles import as_csv, generate
from benchmarks.harness import print_table, timed
from benchmarks.service import Server, scratch_folder, serve


def processor_seconds(pids: list[int]) -> float:
    processes = [psutil.Process(pid) for pid in pids]
    return sum(sum(p.cpu_times()[:4]) for root in processes for p in (root, *root.children(recursive=True)))


def loopback_bytes() -> int:
    """Dask's alone, on a quiet machine: the embedded Postgres is on a Unix socket."""
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def refresh_seconds(kith: Server) -> float:
    return timed(kith.refresh, full=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    ratings, ties = generate(parser.parse_args().users, np.random.default_rng(1))
    use_one_blas_thread()
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "silence_logs": 50}
    with scratch_folder() as folder:
        with serve(data_dir=folder / "data") as kith:
            kith.upload("ratings", as_csv(ratings, user="u", item="i"))
            kith.upload("edges", as_csv(ties, source="u", target="u"))
            on_threads = [refresh_seconds(kith) for _ in range(2)]
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
            serve(data_dir=folder / "data", dask_scheduler=cluster.scheduler_address) as kith,
        ):
            remote = [worker.pid for worker in cluster.workers.values()]

            def counters() -> np.ndarray:
                return np.array([processor_seconds(remote), processor_seconds([kith.process.pid]), loopback_bytes()])

            first, before = refresh_seconds(kith), counters()
            on_cluster = [first, refresh_seconds(kith)]
            there, here, moved = counters() - before
    rows = zip(["first, which loads the code", "second"], on_threads, on_cluster, strict=True)
    print_table(
        [f"Refresh of {len(ratings):,} ratings", "on threads, s", "on the cluster, s", "ratio"],
        [[name, f"{local:.0f}", f"{dask:.0f}", f"{dask / local:.2f}"] for name, local, dask in rows],
    )
    print(f"The cluster did {there / (there + here):.0%} of the second one's work, and {moved / 1e6:,.0f} MB moved.")


if __name__ == "__main__":
    main()
