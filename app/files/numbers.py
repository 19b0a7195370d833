"""Numbers as people write them: 4.5, 4,5, 1,234.5, 1.234,5, 1 234,5 and 1e3."""

import polars as pl

from app.files.conventions import Ambiguity, Conventions

DECIMAL = Ambiguity("decimal", ("point", "comma"), "could have a decimal mark or a thousands separator")
_GAPS = " \u00a0\u202f'’"


def read_numbers(cells: pl.Series, lines: pl.Series, conventions: Conventions) -> pl.Series:
    """The cells' values; null where a cell is not a number."""
    plain = cells.cast(pl.Float64, strict=False)
    settled = conventions.choice(DECIMAL) == "point" or not cells.str.contains(".", literal=True).any()
    if settled and plain.null_count() == cells.null_count():
        return plain
    tidy = cells.str.normalize("NFKC").str.replace("−", "-", literal=True).str.strip_chars()
    with_point, with_comma = _read(tidy, ".", ","), _read(tidy, ",", ".")
    if conventions.prefers_point and conventions.choice(DECIMAL) != "comma":
        # In a workbook, and where commas part the cells, 1.234 is what nearly every program means by it.
        with_comma = with_comma.set(plain.is_not_null() & (plain != with_comma).fill_null(False), None)
    return conventions.choose(DECIMAL, [with_point, with_comma], cells, lines)


def _read(cells: pl.Series, decimal: str, thousands: str) -> pl.Series:
    gap = f"[{thousands}{_GAPS}]"
    pattern = rf"^[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+)(?:[{decimal}][0-9]*)?(?:[eE][-+]?[0-9]+)?$"
    digits = cells.str.replace_all(gap, "").str.replace(decimal, ".", literal=True)
    return pl.select(pl.when(cells.str.contains(pattern)).then(digits.cast(pl.Float64, strict=False))).to_series()
