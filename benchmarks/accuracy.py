"""Kith's accuracy through HTTP, with no tuning, beside peers that are tuned on the rows that they are scored on."""

from collections.abc import Callable, Iterator

from benchmarks import metrics
from benchmarks.harness import parser_with_data, print_table, split_for, trained_on
from benchmarks.service import Client
from benchmarks.splits import Split

CASES = {
    "items": ("lastfm", "filmtrust", "ciaodvd", "movielens"),
    "newcomers": ("lastfm", "filmtrust", "ciaodvd"),
    "friends": ("lastfm", "facebook", "ciaodvd", "college-contacts"),
    "communities": ("meetup", "reddit"),
    "experts": ("quantum", "beer"),
    "ratings": ("filmtrust", "ciaodvd", "movielens"),
}
PAIRS_A_REQUEST = 1000


def ranked(path: str) -> Callable[[Client, Split, str], float]:
    def measure(client: Client, split: Split, model: str) -> float:
        users = split.truth["query"].unique()
        return metrics.ndcg({user: client.ids(path, user=user, model=model) for user in users}, split.truth)

    return measure


def predicted(client: Client, split: Split, model: str) -> float:
    """Where a model has no basis, the mean rating stands in."""
    pairs, mean = split.truth[["user", "item"]].to_dict("records"), split.known["ratings"].value.mean()
    parts = (pairs[start : start + PAIRS_A_REQUEST] for start in range(0, len(pairs), PAIRS_A_REQUEST))
    results = [result for part in parts for result in client.call("POST", "predictions", part, model=model)["results"]]
    return metrics.rmse([mean if result["value"] is None else result["value"] for result in results], split.truth)


def matched(client: Client, split: Split, model: str) -> float:
    lists = {}
    for question in split.truth.itertuples():
        body = {"author": question.author, "topics": question.topics, "text": question.text}
        lists[question.query] = [r["id"] for r in client.call("POST", "experts/match", body, model=model)["results"]]
    return metrics.ndcg(lists, split.truth)


MEASURES = {task: ranked(f"recommendations/{task}") for task in ("items", "friends", "communities")}
MEASURES |= {"newcomers": MEASURES["items"], "experts": matched, "ratings": predicted}


def best_peer(task: str, split: Split) -> str:
    from benchmarks import peers  # Its libraries are needed for --peers alone.

    name, figure = (min if task == "ratings" else max)(getattr(peers, task)(split), key=lambda peer: peer[1])
    return f"{figure:.3f} ({name})"


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="only the cases that start so, as in items/lastfm")
    parser.add_argument("--models", nargs="+", default=["auto"])
    parser.add_argument("--peers", action="store_true", help="measure the peers too, which takes much longer")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def rows() -> Iterator[list[str]]:
        for task, names in CASES.items():
            for case in (f"{task}/{name}" for name in names):
                if case.startswith(tuple(options.prefixes)):
                    split = split_for(options.data, case, options.seed)
                    with trained_on(split.known) as server:
                        figures = [f"{MEASURES[task](server, split, model):.3f}" for model in options.models]
                        refresh = f"{server.get('models')['refresh_seconds']:.0f}"
                    yield [case, *figures, refresh, best_peer(task, split) if options.peers else ""]

    print_table(["NDCG@10; for ratings, RMSE", *options.models, "refresh, s", "best peer"], rows())


if __name__ == "__main__":
    main()
