"""Kith's `auto` through HTTP, with no settings, on public benchmarks and by their own protocols."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import load, parser_with_data, print_table, trained_on
from benchmarks.metrics import list_figures
from benchmarks.published_splits import CASES, Case

LIVE_SECONDS = 5  # within which others' feedback counts


def measure(case: Case) -> tuple[float, ...]:
    """Recall, NDCG, MRR and the seconds of the refresh."""
    with trained_on(case.known) as server:
        seconds = server.get("models")["refresh_seconds"]
        if case.late:
            load(server, case.late)
            time.sleep(LIVE_SECONDS)
        figures = []
        for user, liked, answers in case.queries:
            parameters = {"liked": liked, "seen": case.seen, "n": case.top} | ({"user": user} if user else {})
            figures.append(list_figures(server.ids("recommendations/items", **parameters), answers, case.top))
    return *np.mean(figures, axis=0), seconds


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="only the cases that start so, as in session")
    options = parser.parse_args()

    def rows() -> Iterator[list[str]]:
        for name, cases in CASES.items():
            if name.startswith(tuple(options.prefixes)):
                *figures, seconds = np.mean([measure(case) for case in cases(options.data)], axis=0)
                yield [name, *(f"{figure:.4f}" for figure in figures), f"{seconds:.0f}"]

    print_table(["Case", "Recall", "NDCG", "MRR", "Refresh, s"], rows())


if __name__ == "__main__":
    main()
