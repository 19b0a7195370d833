"""Implicit ALS (Hu, Koren and Volinsky, 2008) as a signal: a batch of users is solved afresh, for its candidates."""

from dataclasses import dataclass

import numba
import numpy as np

from app.data.rows import Array
from app.models.blend.sparse import Sparse
from app.models.items.als import factorise
from app.models.items.auto.taste import look_up

FACTORS, CONFIDENCE, PENALTY = 32, 5.0, 20.0


@dataclass(frozen=True, eq=False)
class Factors:
    items: Array  # (items + 1, FACTORS)
    gram: Array  # YᵀY + λI

    @classmethod
    def fit(cls, baskets: Sparse, size: int, seed: int) -> "Factors":
        confidence = baskets.with_values(1 + CONFIDENCE * baskets.values).where(baskets.values > 0)
        items = np.zeros((size + 1, FACTORS), np.float32)
        if len(confidence.ids):
            items[:size] = factorise(confidence.to_scipy(size), FACTORS, PENALTY, seed)[1]
        return cls(items, items.T @ items + PENALTY * np.eye(FACTORS, dtype=np.float32))

    def score(self, profile: Sparse, ids: Array) -> Array:
        users = _solve(profile.starts, profile.ids, profile.values, self.items, self.gram)
        return (look_up(self.items, ids) @ users[..., None])[..., 0]


@numba.njit("f4[:, ::1](i8[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1])", cache=True, nogil=True)
def _solve(starts: Array, ids: Array, values: Array, items: Array, gram: Array) -> Array:
    """x = (YᵀCY + λI)⁻¹ YᵀCp by Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix."""
    users, normal = np.zeros((len(starts) - 1, FACTORS), np.float32), np.empty((FACTORS, FACTORS), np.float32)
    pivot = np.empty(FACTORS, np.float32)
    for user in range(len(users)):
        for row in range(FACTORS):
            for column in range(FACTORS):
                normal[row, column] = gram[row, column]
        for k in range(starts[user], starts[user + 1]):
            if ids[k] < len(items) and values[k] > 0:
                for column in range(FACTORS):
                    pivot[column] = items[ids[k], column]
                for row in range(FACTORS):
                    extra = np.float32(CONFIDENCE) * values[k] * pivot[row]
                    users[user, row] += pivot[row] + extra
                    for column in range(FACTORS):
                        normal[row, column] += extra * pivot[column]
        for step in range(FACTORS):
            for column in range(FACTORS):
                pivot[column] = normal[step, column]
            for row in range(FACTORS):
                if row != step:
                    ratio = normal[row, step] / pivot[step]
                    users[user, row] -= ratio * users[user, step]
                    for column in range(FACTORS):
                        normal[row, column] -= ratio * pivot[column]
        for row in range(FACTORS):
            users[user, row] /= normal[row, row]
    return users
