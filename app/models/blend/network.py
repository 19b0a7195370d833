"""Learning to rank with a softmax over each query's candidates (ListNet: Cao et al., 2007)."""

from typing import NamedTuple

import numpy as np

from app.data.rows import Array

SHRINKAGE = 30.0  # The prior counts for about as many queries.
NEWTON_ROUNDS = 12
BATCH = 32  # queries
STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 1000, 5, 20  # STEPS, unless that is fewer or more passes over the queries
RATE, WEIGHT_DECAY = 0.004, 0.5


class TrainingBatch(NamedTuple):
    inputs: Array  # (queries, candidates, inputs), standardised
    offsets: Array  # (queries, candidates): added to the scores, to undo sampling and to rule out padding
    targets: Array  # (queries, candidates): each candidate's weight as a right answer

    def where(self, which: Array) -> "TrainingBatch":
        return TrainingBatch(self.inputs[which], self.offsets[which], self.targets[which])

    def loss(self, scores: Array) -> tuple[float, Array]:
        """The loss, and how much of its query's targets each candidate is expected to hold."""
        logits = scores.reshape(self.offsets.shape) + self.offsets
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits)
        totals, mass = odds.sum(axis=1, keepdims=True), self.targets.sum(axis=1, keepdims=True)
        return float(np.vdot(mass, np.log(totals)) - np.vdot(self.targets, logits)), odds * (mass / totals)


def fit_linear(examples: TrainingBatch, prior: Array, start: Array) -> Array:
    """Weights shrunk towards `prior`, by Newton's method with step halving."""
    flat, mass = examples.inputs.reshape(-1, len(prior)), examples.targets.sum(axis=1, keepdims=True)

    def penalised(weights: Array) -> tuple[float, Array]:
        loss, expected = examples.loss(flat @ weights)
        return loss + SHRINKAGE / 2 * float(np.square(weights - prior).sum()), expected

    weights, (loss, expected) = start, penalised(start)
    for _ in range(NEWTON_ROUNDS):
        slope = (expected - examples.targets).ravel() @ flat + SHRINKAGE * (weights - prior)
        spread, means = flat * np.sqrt(expected).reshape(-1, 1), (expected[:, None] @ examples.inputs)[:, 0]
        curvature = spread.T @ spread - means.T @ (means / mass) + SHRINKAGE * np.eye(len(prior))
        step = np.linalg.solve(curvature, slope).astype(np.float32)
        while (tried := penalised(weights - step))[0] > loss and np.abs(step).max() > 1e-4:
            step /= 2
        weights, gain, (loss, expected) = weights - step, loss - tried[0], tried
        if gain < 1:
            break
    return weights


def fit_network(
    examples: TrainingBatch, rows: Array, linear: Array, units: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Linear, hidden and output weights for the queries in `rows`, by AdamW (Loshchilov and Hutter, 2019)."""
    queries, size = len(rows), len(linear)
    weights = np.concatenate([linear, rng.normal(0, size**-0.5, size * units), np.zeros(units)], dtype=np.float32)
    linear, hidden, output = weights[:size], weights[size:-units].reshape(size, units), weights[-units:]
    momentum, energy = np.zeros_like(weights), np.zeros_like(weights)
    steps = int(np.clip(STEPS, FEWEST_EPOCHS * queries / BATCH, MOST_EPOCHS * queries / BATCH))
    order = np.concatenate([rng.permutation(rows) for _ in range(steps * BATCH // queries + 1)])
    for step in range(steps):
        batch = examples.where(order[step * BATCH : (step + 1) * BATCH])
        flat = batch.inputs.reshape(-1, size)
        inputs = flat @ hidden
        active = (inputs > 0).astype(np.float32)
        errors = (batch.loss(flat @ linear + (inputs * active) @ output)[1] - batch.targets).ravel()
        active *= errors[:, None]
        through = flat.T @ active
        slope = np.concatenate([errors @ flat, (through * output).ravel(), (through * hidden).sum(axis=0)])
        momentum += 0.1 * (slope - momentum)
        energy += 0.001 * (slope * slope - energy)
        rate = RATE * (1 - step / steps)
        weights[size:] *= 1 - rate * WEIGHT_DECAY
        weights -= rate / (1 - 0.9 ** (step + 1)) * momentum / (np.sqrt(energy / (1 - 0.999 ** (step + 1))) + 1e-8)
    return linear, hidden.T, output
