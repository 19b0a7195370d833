"""A file's conventions for values that can be read in more than one way, such as 01/02/2024 and 1,234.

An option decides such an ambiguity. So does any value in the file that has only one reading, since a file keeps to one
convention. Failing both, the file is refused: nothing is guessed.
"""

from dataclasses import dataclass

import polars as pl

from app.errors import InvalidInput
from app.files.options import Options
from app.files.source import Source


@dataclass(frozen=True)
class Ambiguity:
    option: str
    choices: tuple[str, ...]
    explanation: str  # what a value that fits several choices could mean


class Conventions:
    def __init__(self, stated: dict[str, str], *, prefers_point: bool = False, unit: str = "Line") -> None:
        self.prefers_point, self._unit = prefers_point, unit
        self._given = list(stated.items())
        self._inferred: dict[Ambiguity, str] = {}
        self._first_unclear: dict[Ambiguity, str] = {}

    @classmethod
    def of(cls, source: Source, options: Options) -> "Conventions":
        stated = options.model_dump(include={"decimal", "dates", "label_separator", "ids"}, exclude_none=True)
        conventions = cls(stated, prefers_point=source.format in ("comma-separated", "Excel"), unit=source.unit)
        if source.typed:  # Its values mean what they mean to the JSON routes.
            conventions.assume(decimal="point", dates="unix", label_separator="pipe")
        return conventions

    def stated(self, option: str) -> str | None:
        return next((value for name, value in self._given if name == option), None)

    def assume(self, **choices: str) -> None:
        """Take these choices, which follow from the file's format, wherever no option states another."""
        self._given += choices.items()

    def choice(self, ambiguity: Ambiguity) -> str | None:
        given = (value for option, value in self._given if option == ambiguity.option and value in ambiguity.choices)
        return next(given, self._inferred.get(ambiguity))

    def choose(
        self,
        ambiguity: Ambiguity,
        readings: list[pl.Series],
        cells: pl.Series,
        lines: pl.Series,
        proof: pl.Series | None = None,
    ) -> pl.Series:
        """The right one of `readings`: the cells' values under each choice, null where a cell cannot be read so.

        Only the rows marked in `proof` can decide. While nothing has, a cell gets its first possible reading.
        """
        if self.choice(ambiguity) is None:
            frame = pl.DataFrame(dict(zip(ambiguity.choices, readings, strict=True)))
            one_reading = frame.select(pl.sum_horizontal(pl.all().is_not_null()) == 1).to_series()
            differing = frame.select(pl.min_horizontal(pl.all()) != pl.max_horizontal(pl.all())).to_series()
            deciding = one_reading if proof is None else one_reading & proof
            if deciding.any():
                row = frame.row(deciding.arg_true()[0], named=True)
                self._inferred[ambiguity] = next(choice for choice, value in row.items() if value is not None)
            elif len(unclear := (differing | one_reading).arg_true()):
                example = f"{self._unit} {lines[unclear[0]]}: {cells[unclear[0]][:40]!r}"
                self._first_unclear.setdefault(ambiguity, example)
                return frame.select(pl.coalesce(pl.all())).to_series()
        return readings[ambiguity.choices.index(self.choice(ambiguity) or ambiguity.choices[0])]

    def needs_second_pass(self) -> bool:
        """At the end of the file: whether a value was unclear when it was read, and a later one has decided it."""
        unclear, self._first_unclear = self._first_unclear, {}
        for ambiguity, example in unclear.items():
            if ambiguity not in self._inferred:
                options = " or ".join(f"{ambiguity.option}={choice}" for choice in ambiguity.choices)
                raise InvalidInput(f"{example} {ambiguity.explanation}. Say {options}.")
        return bool(unclear)
