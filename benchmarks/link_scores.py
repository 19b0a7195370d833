"""The best ten suggestions for every user of ego-Facebook: Kith beside networkx and plain scipy, in one process.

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
from app.models.base import Training
from app.models.friends.overlap import BETA
from app.models.friends.registry import MODELS
from app.models.katz import USERS, tie_blocks
from benchmarks.datasets import facebook
from benchmarks.harness import parser_with_data, print_table, timed
from benchmarks.metrics import TOP
from tests.worlds import make_world


def by_kith(name: str, world: World) -> partial:
    return partial(MODELS[name].fit(world, Training()).recommend_many, world, world.users.rows.n, TOP)


def adamic_adar_by_networkx(graph: nx.Graph, users: Array, best: Array) -> None:
    """It is asked only about the pairs that are two steps apart, since no other can score."""
    for place, user in enumerate(users.tolist()):
        pairs = [(user, other) for other in {far for near in graph[user] for far in graph[near]} - {user, *graph[user]}]
        scores = heapq.nlargest(TOP, (score for _, _, score in nx.adamic_adar_index(graph, pairs)))
        best[place, : len(scores)] = scores


def katz_by_scipy(ties: csr_array) -> Array:
    two_steps = ties @ ties
    scores = (BETA**2 * two_steps + BETA**3 * (two_steps @ ties)).toarray()
    scores[ties.nonzero()] = 0
    np.fill_diagonal(scores, 0)
    return -np.sort(np.partition(-scores, TOP, axis=1)[:, :TOP], axis=1)


def fastest(action: partial) -> float:
    return min(timed(action) for _ in range(3))


def row(name: str, world: World, peer: str, peer_seconds: float) -> list[str]:
    seconds = fastest(by_kith(name, world))
    return [f"`{name}`", f"{seconds:.3f}", peer, f"{peer_seconds:.2f}", f"{peer_seconds / seconds:.1f}"]


def adamic_adar_row(world: World, ties: csr_array, sample: int) -> list[str]:
    users = np.random.default_rng(1).permutation(len(world.users))[: sample or None]
    best = np.zeros((len(users), TOP))
    seconds = timed(adamic_adar_by_networkx, nx.from_scipy_sparse_array(ties), users, best)
    np.testing.assert_allclose(by_kith("adamic_adar", world)()[1][users], best)
    pairs = np.diff(((ties @ ties > 0) > (ties > 0)).indptr) - 1
    peer = f"networkx, timed on {len(users):,} of {len(world.users):,} users"
    return row("adamic_adar", world, peer, seconds * pairs.sum() / pairs[users].sum())


def katz_row(world: World, ties: csr_array) -> list[str]:
    np.testing.assert_allclose(by_kith("katz", world)()[1], katz_by_scipy(ties))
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
