"""Signs that a file of valid rows would still be stored as something that it is not. Each stops the import to ask."""

from collections import Counter

import polars as pl

from app.data.fields import Kind
from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.files.names import ColumnMap
from app.files.report import FileRefused
from app.files.source import Chunk
from app.files.times import LOOKS_LIKE_A_TIME

SAMPLE_ROWS = 200
_PERSONAL_NAME = r"\p{L}[.,]? +\p{L}|^\p{Lu}\p{Ll}+$|^\p{Lo}+$"  # Jane Austen; Homer; a script without letter case
_HIGHEST_STEP = 101


def refuse_dropped_times(kind: Kind, chunk: Chunk, unused: list[int]) -> None:
    """Where the time is part of the key, records that lose theirs collapse into one."""
    for index in unused:
        if _mostly(chunk.column(index).text, LOOKS_LIKE_A_TIME):
            name = chunk.names[index][:40]
            raise InvalidInput(
                f"The column {name!r} looks like times. Say columns={name}:at if it is when the {kind.name} happened, "
                f"or columns={name}:_ to import them with no time."
            )


def refuse_names_as_accounts(chunk: Chunk, index: int) -> None:
    """A writer who became an item's `author` would be suggested as a friend, and take the item along when erased."""
    name = chunk.names[index][:40]
    if not name.lower().endswith("id") and _mostly(chunk.column(index).text, _PERSONAL_NAME):
        raise InvalidInput(
            f"The column {name!r} looks like people's names. Say columns={name}:creators if they are credits, such as "
            f"a book's writers, or columns={name}:author if they are the ids of the accounts that posted the items."
        )


def refuse_links_as_entities(
    kind: Kind, names: list[str], column_map: ColumnMap, fitting: dict[str, int], *, ids_repeat: bool
) -> None:
    """A file of ratings or events has a column that would pass for an item's id, and one for its author.

    It is told from a file of items by a third required field, such as the rating, or else by its repeated ids.
    """
    read = sum(map(len, column_map.values()))
    for name, count in sorted(fitting.items(), key=lambda pair: -pair[1]):
        other = KINDS[name]
        three_fields = sum(field.required and field.name != "kind" for field in other.fields) >= 3
        if len(other.key) > 1 and (count >= read if ids_repeat else count > read and three_fields):
            own_id = names[column_map["id"][0]][:40]
            raise FileRefused(
                f"This looks like a file of {name}, not of {kind.name}. Import it as {name}; "
                f"or, if each row does describe one of the {kind.name}, say columns={own_id}:id.",
                suggested_kind=name,
            )


class RatingTally:
    """The range of a file's ratings, and a histogram in whole steps."""

    def __init__(self) -> None:
        self.range: tuple[float, float] | None = None
        self._steps: Counter[float] = Counter()

    def add(self, values: pl.Series) -> None:
        if len(values):
            ends = [*(self.range or ()), *values.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)]
            self.range = min(ends), max(ends)
            self._steps.update(dict(values.ceil().clip(0, _HIGHEST_STEP).value_counts().iter_rows()))

    def refuse_unclear_zeros(self) -> None:
        """A real 0 is about as rare as the ratings just above it. One that means "not rated" stands out from them."""
        if self.range is None or self.range[0] != 0 or self.range[1] < 3:
            return
        low_end = max(self.range[1] / 5, 1)
        just_above = sum(count for step, count in self._steps.items() if 0 < step <= low_end)
        if self._steps[0] > 1.5 * just_above:
            raise InvalidInput(
                f"{self._steps[0]:,} of the {self._steps.total():,} ratings are 0, which often means 'not rated'. "
                "Say zeros=unrated to leave those rows out, or zeros=lowest if 0 is the worst rating."
            )


def _mostly(cells: pl.Series, pattern: str) -> bool:
    sample = cells.filter(cells != "").head(SAMPLE_ROWS)
    return sample.str.contains(pattern).sum() > len(sample) / 2
