"""TRANCLUS (Bouguessa, Wang & Dumoulin, 2010): clusters of transactions that share items, rare ones above all.

It maximises the sum over clusters C of Σ occurrences(item, C)³ · rarity(item) / |C|, in exact arithmetic.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

PASSES = (3, 50)
PLACEMENTS = 200_000  # in all passes together, as far as PASSES allows
NEW = -1


def tranclus(transactions: Sequence[Sequence[int]]) -> list[int]:
    """The cluster of each transaction, which holds one or more distinct items.

    The result is a local optimum, unless the transactions are so many that the passes run out first.
    """
    clusters, labels = _Clusters(transactions), [NEW] * len(transactions)
    for _ in range(min(max(PLACEMENTS // max(len(transactions), 1), PASSES[0]), PASSES[1])):
        before = labels.copy()
        for position, items in enumerate(transactions):
            if labels[position] != NEW:
                clusters.change(labels[position], items, -1)
            labels[position] = clusters.choose(items, labels[position])
            clusters.change(labels[position], items, +1)
        if labels == before:
            break
    return labels


class _Clusters:
    def __init__(self, transactions: Sequence[Sequence[int]]) -> None:
        uses = Counter(item for items in transactions for item in items)
        self.rarity = {item: len(transactions) - count + 1 for item, count in uses.items()}
        self.occurrences: dict[int, dict[int, int]] = {item: {} for item in uses}  # by item, then cluster
        self.sizes: list[int] = []
        self.sums: list[int] = []

    def change(self, cluster: int, items: Sequence[int], step: int) -> None:
        """Put a transaction into a cluster (+1), or take it out (−1)."""
        self.sizes[cluster] += step
        for item in items:
            count = self.occurrences[item].pop(cluster, 0)
            self.sums[cluster] += ((count + step) ** 3 - count**3) * self.rarity[item]
            if count + step:
                self.occurrences[item][cluster] = count + step

    def choose(self, items: Sequence[int], own: int) -> int:
        """The cluster that gains most. Ties go to the transaction's `own`, then the oldest, then a new one."""
        alone = sum(self.rarity[item] for item in items)
        shared: dict[int, int] = defaultdict(int)  # A cluster that shares no item always gains less than a new one.
        for item in items:
            for cluster, count in self.occurrences[item].items():
                shared[cluster] += 3 * count * (count + 1) * self.rarity[item]
        was_alone = own != NEW and not self.sizes[own]
        best, best_gain, best_divisor = own if was_alone else NEW, alone, 1
        for cluster in sorted(shared):
            size = self.sizes[cluster]
            gain, divisor = size * (alone + shared[cluster]) - self.sums[cluster], size * (size + 1)
            lead = gain * best_divisor - best_gain * divisor
            if lead > 0 or (lead == 0 and (best == NEW or cluster == own)):
                best, best_gain, best_divisor = cluster, gain, divisor
        if best != NEW:
            return best
        self.sizes.append(0)
        self.sums.append(0)
        return len(self.sizes) - 1
