"""The best ten suggestions for every user of ego-Facebook: Kith beside networkx and plain scipy, in one process.

Users are asked about one at a time, as in service.
Each side starts from its own graph, already built; Kith still reads every user's current ties from the records.
Each time is the best of three runs on one thread, except that networkx runs once, on a sample of users unless
`--sample 0` is given, and its time is scaled up by the pairs that it scored. The lists' scores must agree.
"""

import heapq
from functools import partial

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.base import RecQuery, Training
from app.models.friends.katz import TIES_BETA
from app.models.friends.registry import MODELS
from app.models.katz import USERS, tie_blocks
from benchmarks.datasets import facebook
from benchmarks.harness import parser_with_data, print_table, timed
from benchmarks.metrics import TOP
from tests.worlds import make_world


def by_kith(name: str, world: World) -> partial:
    model = MODELS[name].fit(world, Training())

    def best_scores() -> Array:
        best = np.zeros((len(world.users), TOP))
        for user in range(len(best)):
            scores = model.recommend(world, RecQuery(user)).best(TOP).scores
            best[user, : len(scores)] = scores
        return best

    return partial(best_scores)


def adamic_adar_by_networkx(graph: nx.Graph, users: Array, best: Array) -> None:
    """It is asked only about the pairs that are two steps apart, since no other can score."""
    for place, user in enumerate(users.tolist()):
        pairs = [(user, other) for other in {far for near in graph[user] for far in graph[near]} - {user, *graph[user]}]
        scores = heapq.nlargest(TOP, (score for _, _, score in nx.adamic_adar_index(graph, pairs)))
        best[place, : len(scores)] = scores


def katz_by_scipy(ties: csr_array) -> Array:
    best = np.zeros((ties.shape[0], TOP))
    for user in range(len(best)):
        friends = ties[[user]]
        two_steps = friends @ ties
        scores = (TIES_BETA**2 * two_steps + TIES_BETA**3 * (two_steps @ ties)).toarray()[0]
        scores[friends.indices] = scores[user] = 0
        best[user] = -np.sort(np.partition(-scores, TOP)[:TOP])
    return best


def fastest(action: partial) -> float:
    return min(timed(action) for _ in range(3))


def row(name: str, world: World, peer: str, peer_seconds: float) -> list[str]:
    seconds = fastest(by_kith(name, world))
    return [f"`{name}`", f"{seconds:.3f}", peer, f"{peer_seconds:.2f}", f"{peer_seconds / seconds:.1f}"]


def adamic_adar_row(world: World, ties: csr_array, sample: int) -> list[str]:
    users = np.random.default_rng(1).permutation(len(world.users))[: sample or None]
    best = np.zeros((len(users), TOP))
    seconds = timed(adamic_adar_by_networkx, nx.from_scipy_sparse_array(ties), users, best)
    np.testing.assert_allclose(by_kith("adamic_adar", world)()[users], best)
    pairs = np.diff(((ties @ ties > 0) > (ties > 0)).indptr) - 1
    peer = f"networkx, timed on {len(users):,} of {len(world.users):,} users"
    return row("adamic_adar", world, peer, seconds * pairs.sum() / pairs[users].sum())


def katz_row(world: World, ties: csr_array) -> list[str]:
    np.testing.assert_allclose(by_kith("katz", world)(), katz_by_scipy(ties), rtol=1e-6)
    return row("katz", world, "scipy sparse products", fastest(partial(katz_by_scipy, ties)))


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--sample", type=int, default=400, help="how many users networkx is timed on; 0 for all")
    arguments = parser.parse_args()
    world = make_world(edges=facebook(arguments.data)["edges"].to_dict("records"))
    ties = tie_blocks(world)[USERS, USERS].astype(float)
    rows = [adamic_adar_row(world, ties, arguments.sample), katz_row(world, ties)]
    print_table(["Model", "Kith, s", "Peer", "Peer, s", "Times as fast"], rows)


if __name__ == "__main__":
    main()
