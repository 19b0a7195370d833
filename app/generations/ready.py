"""Lists scored in advance, for the users who were active last."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.models.base import Scored

READY_LENGTH = 48


@dataclass(frozen=True, eq=False)
class ReadyLists:
    row_of: NDArray[np.int32]  # (users,): the user's row below, or NOBODY
    ids: NDArray[np.int32]  # (rows, READY_LENGTH), best first
    scores: NDArray[np.float32]
    lengths: NDArray[np.uint8]

    def of(self, user: int) -> Scored | None:
        if not 0 <= user < len(self.row_of) or (row := self.row_of.item(user)) == NOBODY:
            return None
        length = self.lengths.item(row)
        return Scored(self.ids[row, :length], self.scores[row, :length])
