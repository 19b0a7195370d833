"""Training and validation examples for a blend, collected a batch at a time so that whole tables need not be kept."""

from typing import NamedTuple

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.models.blend.candidates import RANK_OFFSET, best
from app.models.blend.metrics import TOP, ndcg
from app.models.blend.model import Blend
from app.models.blend.network import TrainingBatch
from app.models.blend.sparse import Sparse

SAMPLED = 64  # of a query's candidates that are trained on
VALIDATION_QUERIES = 3000  # They measure NDCG to about 0.005.
RULED_OUT = -1e4  # added to the score of padding


class Validation(NamedTuple):
    """Queries with all their candidates, padded to one width."""

    ids: Array  # (queries, candidates)
    inputs: Array  # (queries, inputs, candidates)
    answers: Sparse
    queries: Array
    cold: Array

    def ndcg(self, scores: Array) -> Array:
        return ndcg(self.answers.at(best(self.ids, scores, TOP)[0]) > 0, self.answers.lengths)


class ExamplePool:
    def __init__(self, prior: Blend, seed: int) -> None:
        self.prior = prior
        self.useful = 0
        """How many queries have a right answer among their candidates."""
        self._found = self._answers = 1.0
        self._rng = np.random.default_rng(seed)
        self._validation: list[Validation] = []
        self._training: list[tuple[Array, ...]] = []

    def add(self, ids: Array, inputs: Array, answers: Sparse, queries: Array, cold: Array) -> None:
        """The arguments are as in `Examples`, and `inputs` is from the prior's `inputs`."""
        if not ids.size:
            return
        if sum(len(part.ids) for part in self._validation) < VALIDATION_QUERIES:
            self._validation.append(Validation(ids, inputs, answers, queries, cold))
        gains = answers.at(ids)
        self._found, self._answers = self._found + float(gains.sum()), self._answers + float(answers.values.sum())
        rows = np.flatnonzero(gains.any(axis=1))
        columns, offsets = self._sample(ids[rows] >= 0, gains[rows] > 0, (self.prior.linear @ inputs)[rows])
        targets = gains[rows[:, None], columns] * (offsets > RULED_OUT)
        targets /= np.sqrt(np.count_nonzero(targets, axis=1))[
            :, None
        ]  # A user with many answers counts more, a little.
        self._training.append((inputs[rows[:, None], :, columns], offsets, targets, queries[rows]))
        self.useful += len(rows)

    @property
    def recall(self) -> float:
        """The share of all right answers that were candidates; 1 without any."""
        return self._found / self._answers

    def training(self) -> tuple[TrainingBatch, Array]:
        """The useful queries' sampled candidates, and the queries' numbers."""
        self._training = [tuple(map(np.concatenate, zip(*self._training, strict=True)))]
        inputs, offsets, targets, queries = self._training[0]
        return TrainingBatch(inputs, offsets, targets), queries

    def validation(self) -> Validation | None:
        if not (parts := self._validation):
            return None
        width = max(part.ids.shape[1] for part in parts)

        def widened(array: Array, padding: int) -> Array:
            return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, width - array.shape[-1])], constant_values=padding)

        whole = Validation(
            np.concatenate([widened(part.ids, NOBODY) for part in parts]),
            np.concatenate([widened(part.inputs, 0) for part in parts]),
            Sparse.stack([part.answers for part in parts]),
            np.concatenate([part.queries for part in parts]),
            np.concatenate([part.cold for part in parts]),
        )
        self._validation = [whole]
        return whole

    def _sample(self, real: Array, right: Array, prior_scores: Array) -> tuple[Array, Array]:
        """SAMPLED columns of each query, and the logarithm of how many candidates each stands for.

        Right answers take up to half. The wrong ones are drawn by priority sampling (Duffield, Lund and Thorup, 2007),
        which prefers those that the prior ranks high and keeps the softmax's denominator unbiased.
        """
        ranks = np.where(real, -prior_scores, np.inf).argsort(axis=1).argsort(axis=1)
        weights, draws = 1 / (RANK_OFFSET + ranks), 1 - self._rng.random(real.shape)
        priorities = np.where(real & ~right, weights / draws, 0)
        kept_answers = np.where(right, draws, np.inf).argsort(axis=1).argsort(axis=1) < SAMPLED // 2
        priorities[right & kept_answers] = np.inf
        priorities = np.pad(priorities, ((0, 0), (0, max(SAMPLED + 1 - real.shape[1], 0))))
        order = np.argsort(-priorities, axis=1)[:, : SAMPLED + 1]
        ordered = np.take_along_axis(priorities, order, axis=1)
        columns, drawn, threshold = np.minimum(order[:, :-1], real.shape[1] - 1), ordered[:, :-1], ordered[:, -1:]
        stands_for = np.maximum(threshold / np.take_along_axis(weights, columns, axis=1), 1)
        offsets = np.select([drawn == 0, drawn == np.inf], [RULED_OUT, 0], np.log(stands_for))
        return columns, offsets.astype(np.float32)
