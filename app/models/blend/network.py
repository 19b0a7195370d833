"""Learning to rank with a softmax over each query's candidates (ListNet: Cao et al., 2007)."""

from typing import NamedTuple

import numpy as np

from app.data.rows import Array

SHRINKAGE = 30.0
NEWTON_ROUNDS = 12
UNITS = 32
BATCH = 32
STEPS, EPOCHS = 1000, 20  # whichever is less
RATE, WEIGHT_DECAY = 0.004, 0.5


class TrainingBatch(NamedTuple):
    features: Array  # (queries, places, features), standardised
    offsets: Array  # (queries, places): added to the scores, to undo sampling and to rule out padding
    targets: Array  # (queries, places): each candidate's weight as a right answer

    def where(self, which: Array) -> "TrainingBatch":
        return TrainingBatch(self.features[which], self.offsets[which], self.targets[which])

    def judge(self, scores: Array) -> tuple[float, Array]:
        """The loss, and how much of its query's targets each candidate is expected to hold."""
        logits = scores.reshape(self.offsets.shape) + self.offsets
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits)
        totals, mass = odds.sum(axis=1, keepdims=True), self.targets.sum(axis=1, keepdims=True)
        return float(np.vdot(mass, np.log(totals)) - np.vdot(self.targets, logits)), odds * (mass / totals)


def fit_linear(lessons: TrainingBatch, prior: Array, start: Array) -> Array:
    """Weights shrunk towards `prior`, by Newton's method with step halving."""
    flat, mass = lessons.features.reshape(-1, len(prior)), lessons.targets.sum(axis=1, keepdims=True)

    def judge(weights: Array) -> tuple[float, Array]:
        loss, expected = lessons.judge(flat @ weights)
        return loss + SHRINKAGE / 2 * float(np.square(weights - prior).sum()), expected

    weights, (loss, expected) = start, judge(start)
    for _ in range(NEWTON_ROUNDS):
        slope = (expected - lessons.targets).ravel() @ flat + SHRINKAGE * (weights - prior)
        spread, means = flat * np.sqrt(expected).reshape(-1, 1), (expected[:, None] @ lessons.features)[:, 0]
        curvature = spread.T @ spread - means.T @ (means / mass) + SHRINKAGE * np.eye(len(prior))
        step = np.linalg.solve(curvature, slope).astype(np.float32)
        while (tried := judge(weights - step))[0] > loss and np.abs(step).max() > 1e-4:
            step /= 2
        weights, gain, (loss, expected) = weights - step, loss - tried[0], tried
        if gain < 1:
            break
    return weights


def fit_network(lessons: TrainingBatch, linear: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Linear, hidden and output weights, from a linear start, by AdamW (Loshchilov and Hutter, 2019)."""
    queries, size = len(lessons.targets), len(linear)
    weights = np.concatenate([linear, rng.normal(0, size**-0.5, size * UNITS), np.zeros(UNITS)], dtype=np.float32)
    linear, hidden, output = weights[:size], weights[size:-UNITS].reshape(size, UNITS), weights[-UNITS:]
    momentum, energy = np.zeros_like(weights), np.zeros_like(weights)
    steps = min(STEPS, EPOCHS * queries // BATCH)
    order = np.concatenate([rng.permutation(queries) for _ in range(steps * BATCH // queries + 1)])
    for step in range(steps):
        batch = lessons.where(order[step * BATCH : (step + 1) * BATCH])
        flat = batch.features.reshape(-1, size)
        inputs = flat @ hidden
        active = (inputs > 0).astype(np.float32)
        errors = (batch.judge(flat @ linear + (inputs * active) @ output)[1] - batch.targets).ravel()
        active *= errors[:, None]
        through = flat.T @ active
        slope = np.concatenate([errors @ flat, (through * output).ravel(), (through * hidden).sum(axis=0)])
        momentum += 0.1 * (slope - momentum)
        energy += 0.001 * (slope * slope - energy)
        rate = RATE * (1 - step / steps)
        weights[size:] *= 1 - rate * WEIGHT_DECAY
        weights -= rate / (1 - 0.9 ** (step + 1)) * momentum / (np.sqrt(energy / (1 - 0.999 ** (step + 1))) + 1e-8)
    return linear, hidden.T, output
