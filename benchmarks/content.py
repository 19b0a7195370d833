"""Content matching on generated catalogues with vectors: CPU time beside a full scan, and what the search misses.

python -m benchmarks.content 2000 100000
"""

import argparse
import time
from collections.abc import Callable

import numpy as np

from app.models.blend.sparse import Sparse
from app.models.content.cold_start import POOL, ColdStart
from app.models.content.embeddings import unit_rows
from app.models.content.index import ContentIndex
from app.models.items.similar import SimilarItems
from tests.worlds import make_world, write

LENGTH, SUBJECTS, QUERIES, HISTORY = 384, 500, 50, 20


def cpu_seconds(action: Callable[[int], object]) -> float:
    action(0)
    started = time.process_time()
    for query in range(QUERIES):
        action(query)
    return (time.process_time() - started) / QUERIES


def measure(size: int) -> None:
    """Vectors lie around subjects, with a variance that falls by dimension, as an embedding model's does."""
    rng = np.random.default_rng(0)
    subjects = rng.integers(SUBJECTS, size=size + POOL)
    spread = rng.normal(size=(SUBJECTS, LENGTH))[subjects] + rng.normal(size=(len(subjects), LENGTH))
    vectors = unit_rows(spread * np.arange(1, LENGTH + 1) ** -0.5)
    words = rng.zipf(1.3, (len(subjects), 12)) % 20_000
    items = [
        {"id": str(k), "title": " ".join(f"w{word}" for word in words[k]), "vector": vectors[k]}
        for k in range(len(subjects))
    ]
    world = make_world(items=items[:size])
    started = time.process_time()
    content = ContentIndex.fit(world, "items")
    print(f"\n{size:,} items: fitted in {time.process_time() - started:.1f} s")

    similar = SimilarItems.fit(Sparse.build(np.zeros(1), np.zeros(0)), content)
    by_vector = [(-(vectors[:size] @ vectors[k])).argsort()[1:11] for k in range(QUERIES)]
    found = np.mean([np.isin(by_vector[k], similar.similar(world, k).best(50).ids).mean() for k in range(QUERIES)])
    print(f"{found:.0%} of the 10 nearest whole vectors are among the 50 most similar items")

    write(world, "items", *items[size:])
    cold_start = ColdStart.fit(world, content, np.ones(size))
    seen = [Sparse.build(np.array([0, HISTORY]), rng.choice(size, HISTORY, False)) for _ in range(QUERIES)]
    profiles = [content.profiles(world, own) for own in seen]
    ids, scores = rng.choice(size, (1, 200), False).astype(np.int32), rng.normal(size=(1, 200)).astype(np.float32)
    actions: dict[str, Callable[[int], object]] = {
        "a scan of the whole vectors": lambda k: vectors[:size] @ vectors[k],
        "similar items": lambda k: similar.similar(world, k),
        "a user's profile": lambda k: content.profiles(world, seen[k]),
        "its candidates": lambda k: content.candidates(profiles[k], seen[k]),
        f"placing {POOL:,} new items": lambda k: cold_start.merge(world, ids, scores, profiles[k], seen[k]),
    }
    seconds = {name: cpu_seconds(action) for name, action in actions.items()}
    for name, taken in seconds.items():
        print(f"{name:30} {taken * 1e6:8.0f} µs {taken / seconds['a scan of the whole vectors']:8.3f} of a scan")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+", help="how many items")
    for size in parser.parse_args().sizes:
        measure(size)
