"""Every command, and every route with every model through HTTP: on an idle server, then under a mixed load."""

import argparse
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import print_table, timed
from benchmarks.load import Load
from benchmarks.routes import Picker, Request, routes
from benchmarks.service import Server, scratch_folder, serve

FEWEST_SAMPLES, MOST_SAMPLES, SECONDS_A_ROUTE = 5, 300, 1.0
WRITES = 0.1


def measure(request: Request) -> tuple[float, float]:
    """The median and the 99th percentile, in milliseconds."""
    deadline, times = time.monotonic() + SECONDS_A_ROUTE, []
    while len(times) < MOST_SAMPLES and (len(times) < FEWEST_SAMPLES or time.monotonic() < deadline):
        times.append(1e3 * timed(request))
    return float(np.median(times)), float(np.quantile(times, 0.99))


def time_routes(server: Server, requests: dict[str, Request]) -> Iterator[list[str]]:
    """A route's first request may fit a model, so it is timed apart."""
    floor, _ = measure(lambda: server.http.get("/health/live"))
    for name, request in requests.items():
        first, (median, p99) = timed(request), measure(request)
        yield [name, f"{first:.2f}", f"{median:.1f}", f"{p99:.1f}", f"{median / floor:.1f}"]


def time_commands(server: Server, *commands: list[object]) -> Iterator[list[str]]:
    for arguments in commands:
        started = time.perf_counter()
        if (done := server.command(*arguments)).returncode:
            raise AssertionError(done.stderr)
        yield [f"kith {arguments[0]}", f"{time.perf_counter() - started:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--only", default="", help="only the routes whose name holds this, and no later command")
    options = parser.parse_args()
    columns = ["first, s", "median, ms", "p99, ms", "median over /health/live's"]
    with scratch_folder() as folder, serve() as server:
        world, backup = folder / "world", folder / "kith.zip"
        first = [["--help"], ["generate", world, "--users", options.users], ["import", world], ["refresh"]]
        print_table(["", "seconds"], time_commands(server, *first))
        pick = Picker(world)
        requests = {name: request for name, request in routes(server, pick) if options.only in name}
        print_table(["idle", *columns], time_routes(server, requests))
        load = Load.naming(folder, pick.tables["users"]["id"], pick.tables["items"]["id"])
        with load.meanwhile(server, writes=WRITES) as rates:
            print_table(["under load", *columns], time_routes(server, requests))
        print(f"The load: item lists with {WRITES:.0%} writes, {rates[0].per_second:,.0f} requests a second.\n")
        if not options.only:
            later = [["keys", "list"], ["export", folder / "out"], ["backup", backup]]
            later += [["restore", backup, "--data-dir", folder / "restored"], ["evaluate"]]
            print_table(["", "seconds"], time_commands(server, *later))


if __name__ == "__main__":
    main()
