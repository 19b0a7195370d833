"""`kith refresh` and `kith evaluate`, which ask the running server's worker and follow its progress."""

import time
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import AsJson, print_json, print_table, progress_bar
from app.cli.service import DataDir
from app.errors import KithError, Unavailable

POLL_SECONDS = 0.25
WORKER_ABSENT_SECONDS = 60
METRIC_TITLES = {"ndcg": "NDCG@10", "recall": "recall", "rmse": "RMSE", "mae": "MAE", "f1": "F1"}


def refresh(
    full: Annotated[bool, typer.Option("--full", help="Fit every model anew, however little has changed.")] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Train on the data as it stands, and wait until the result serves."""
    started = time.monotonic()
    outcome = _run_job(data_dir, "refresh", full=full)
    if as_json:
        print_json(outcome)
    else:
        print(f"Generation {outcome['generation']} serves, after {time.monotonic() - started:.0f} s.")


def evaluate(data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Score every model on a part of your data that it was neither fitted nor tuned on."""
    scores = _run_job(data_dir, "evaluate")["scores"]
    if as_json:
        print_json(scores)
        return
    for task, grouped in groupby(scores, lambda score: score["task"]):
        rows = list(grouped)
        metrics = list(dict.fromkeys(name for row in rows for name in row["metrics"]))
        print_table(
            [task, "users", "cases", *(METRIC_TITLES.get(name, name.replace("_", " ")) for name in metrics)],
            [
                [row["model"], row["group"], f"{row['cases']:,}", *(_figure(row, name) for name in metrics)]
                for row in rows
            ],
        )
        print()
    if not scores:
        print("There is too little data to hold any of it out. Import more, and try again.")


def _figure(score: dict[str, Any], metric: str) -> str:
    return f"{score['metrics'][metric]:.3f}" if metric in score["metrics"] else ""


def _run_job(data_dir: Path | None, route: str, **options: bool) -> dict[str, Any]:
    from app.cli.client import connect

    with connect(data_dir) as http, progress_bar() as bar:
        number = http.post(f"/v1/models/{route}", params=options).json()["job"]
        task, asked = bar.add_task("Waiting for the worker", total=1), time.monotonic()
        while (job := http.get(f"/v1/models/jobs/{number}").json())["state"] in ("waiting", "running"):
            if job["stage"]:
                bar.update(task, description=job["stage"].capitalize(), completed=job["progress"])
            elif time.monotonic() - asked > WORKER_ABSENT_SECONDS and not http.get("/v1/models").json()["worker"]:
                raise Unavailable("No worker is running. Start `kith worker`; the request stays in its queue.")
            time.sleep(POLL_SECONDS)
    if job["state"] == "failed":
        raise KithError(f"The {job['kind']} failed. {job['outcome']['cause']}")
    return job["outcome"]
