"""Keeping text from running as a formula in a spreadsheet, in a way that an import can undo."""

import polars as pl

# Apostrophes are passed over, so that a text which already looks guarded gets one more and comes back whole.
_RISKY = r"['\s]*[-=+@\t\r－＝＋＠]"


def guard(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(f"^{_RISKY}")).then("'" + text).otherwise(text)


def unguard(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(f"^'{_RISKY}")).then(text.str.slice(1)).otherwise(text)
