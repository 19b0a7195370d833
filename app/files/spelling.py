"""Values that can be read in more than one way, such as 01/02/2024 and 1,234.

An option settles the matter. So does any value in the file that can be read in one way only, since a file keeps to
one spelling. Failing both, the file is refused: nothing is guessed.
"""

from dataclasses import dataclass

import polars as pl

from app.errors import InvalidInput


@dataclass(frozen=True)
class Question:
    option: str
    ways: tuple[str, ...]
    doubt: str  # what a value that fits several ways could mean


class Spelling:
    def __init__(
        self, stated: dict[str, str], *, assumed: dict[str, str] | None = None, comma_separated: bool = False
    ) -> None:
        self.comma_separated = comma_separated
        self._answers = [*stated.items(), *(assumed or {}).items()]
        self._settled: dict[Question, str] = {}
        self._doubts: dict[Question, str] = {}

    def way(self, question: Question) -> str | None:
        given = (way for option, way in self._answers if option == question.option and way in question.ways)
        return next(given, self._settled.get(question))

    def choose(
        self,
        question: Question,
        readings: list[pl.Series],
        cells: pl.Series,
        lines: pl.Series,
        proof: pl.Series | None = None,
    ) -> pl.Series:
        """The right one of the cells' readings, one for each way, which are null where a cell cannot be read so.

        Only the rows marked in `proof` can settle the question. While it is open, the first way stands in.
        """
        if self.way(question) is None:
            frame = pl.DataFrame(dict(zip(question.ways, readings, strict=True)))
            possible = frame.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
            telling = possible == 1 if proof is None else (possible == 1) & proof
            if telling.any():
                row = frame.row(telling.arg_true()[0], named=True)
                self._settled[question] = next(way for way in question.ways if row[way] is not None)
            elif len(unclear := self._unclear(frame, possible)):
                self._doubts.setdefault(question, f"Line {lines[unclear[0]]}: {cells[unclear[0]][:40]!r}")
                return frame.select(pl.coalesce(pl.all())).to_series()
        return readings[question.ways.index(self.way(question) or question.ways[0])]

    @staticmethod
    def _unclear(frame: pl.DataFrame, possible: pl.Series) -> pl.Series:
        differing = frame.select(pl.min_horizontal(pl.all()) != pl.max_horizontal(pl.all())).to_series()
        return (differing | (possible == 1)).arg_true()

    def conclude(self) -> bool:
        """At the end of the file: whether it must be read again, since a doubt was settled only further down."""
        doubts, self._doubts = self._doubts, {}
        for question, place in doubts.items():
            if question not in self._settled:
                choices = " or ".join(f"{question.option}={way}" for way in question.ways)
                raise InvalidInput(f"{place} {question.doubt}. Say {choices}.")
        return bool(doubts)
