"""Ids as spreadsheets and data frames damage them: `="0123"`, `1.0`, `#N/A` and `9.78E+12`."""

import polars as pl

from app.errors import InvalidInput

KEEP = "If it really is the id, say ids=exact"
_SUSPECT = r"[=#.,+<\[(\s\u200b]|NULL|null|NaN|undefined"
_WRAPPED = r'^="([^"]*)"$'
_WHOLE_FLOAT = r"^(-?(?:0|[1-9][0-9]*))[.,]0+$"
_ROUNDED = r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}$"
_ERROR = r"^#(?:N/A|NV|N/D|N/B|NAME\?|DIV/0!|(?:REF|VALUE|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|VALEUR|VALOR)!)$"
_TOTAL = r"^(?:(?:Grand [Tt]|T)otals?|(?:GRAND )?TOTALS?|Sum|SUM):?$"
_NO_VALUE = ["NULL", "null", "(null)", "NaN", "<NA>", "undefined", "[object Object]"]
_EXACT_FLOAT_DIGITS = 15


def unwrap(cells: pl.Series) -> pl.Series:
    """Without invisible padding, and without the `="..."` that makes a spreadsheet keep leading zeros."""
    return cells.str.strip_chars("\u00a0\u200b").str.replace(_WRAPPED, "$1")


class IdColumn:
    """Repairs one column of ids, chunk by chunk."""

    def __init__(self, name: str, *, required: bool, floats_are_integers: bool | None) -> None:
        self._name, self._required, self._floats_are_integers = name, required, floats_are_integers

    def tidy(self, cells: pl.Series) -> tuple[pl.Series, list[tuple[pl.Series, str]]]:
        """The ids; and for each kind of damage that cannot be undone, the rows that have it and its description."""
        ends_in_total = cells.tail(1).str.contains(_TOTAL).any()
        if not ends_in_total and not cells.str.join("").str.contains(_SUSPECT).item():
            return cells, []
        cells = unwrap(cells)
        floats = cells.str.contains(_WHOLE_FLOAT).fill_null(False)
        if self._floats_are_integers is None and floats.any():
            self._floats_are_integers = self._judge_floats(cells, floats)
        rounded = cells.str.contains(_ROUNDED)
        if self._floats_are_integers:
            cells = cells.str.replace(_WHOLE_FLOAT, "$1")
            rounded |= floats & (cells.str.len_bytes() > _EXACT_FLOAT_DIGITS)
        absent = cells.is_in(_NO_VALUE).fill_null(False)
        damage = [
            (cells.str.contains(_ERROR), f"is a spreadsheet's error. {KEEP}"),
            (rounded, f"has lost digits as a floating-point number. Export the column as text. {KEEP}"),
            (absent & self._required, f"stands for no value. {KEEP}"),
        ]
        if ends_in_total:
            last = pl.int_range(len(cells), eager=True) == len(cells) - 1
            damage.append((last, f"looks like a spreadsheet's row of sums. {KEEP}"))
        return cells if self._required else cells.set(absent, None), damage

    def _judge_floats(self, cells: pl.Series, floats: pl.Series) -> bool:
        """Among integers, `1.0` is 1. As a rare one among names, it is a name. Anything between needs an answer."""
        names = (~floats & ~cells.str.contains(rf"^-?[0-9]*$|{_ERROR}") & ~cells.is_in(_NO_VALUE)).sum()
        if 0 < names < 10 * floats.sum():
            example = cells.filter(floats)[0]
            raise InvalidInput(
                f"`{self._name}` has ids such as {example[:40]!r} among others that are not whole numbers. "
                "Say ids=tidy if a program added the decimals, or ids=exact if they belong to the id."
            )
        return not names
