"""Times as people write them, as Unix seconds. No zone means UTC."""

import polars as pl

from app.data.fields import DAY
from app.data.values import LATEST, MILLISECONDS_ABOVE
from app.files.conventions import Ambiguity, Conventions

DATE_ORDER = Ambiguity("dates", ("day-first", "month-first"), "could begin with the day or with the month")
BARE_NUMBER = Ambiguity(
    "dates", ("unix", "serial", "compact"), "is in 1970 as Unix time, but could be a spreadsheet's day number or a date"
)
SERIAL_OF_1970 = 25_569
USUAL_SERIALS = 20_000, 80_000  # the years 1954 to 2119

NO_TIME = r"^(?:0000-00-00|0001-01-01)(?:[ T]00:00:00(?:\.0+)?(?:Z| ?\+00:?00(?: UTC)?)?)?$"
"""The zero times of MySQL, Go and .NET, which stand for none."""
LOOKS_LIKE_A_TIME = (
    r"(?i)^(?:(?:1[0-9]|9)[0-9]{8}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}(?:[ T].*)?"
    r"|(?:[a-z]{3,9},? )?(?:[0-9]{1,2}[ -][a-z]{3,9}|[a-z]{3,9} [0-9]{1,2}),?[ -][0-9]{2}.*)$"
)

_ISO_FORMATS = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f")
_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?<date>.+?)"
    r"(?:(?:T|,? +|_)(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?"
    r"\s*(?<half>[ap]m)?\s*(?:Z|UTC|GMT)?(?:(?<sign>[-+])(?<hours>[01][0-9]|2[0-3]):?(?<minutes>[0-5][0-9])?)?)?$"
)
_REWRITES = {
    # Go, JavaScript and Java add the zone's name to its offset.
    r"([-+]\d\d:?\d\d|Z)(?: [A-Z]{2,5}| [-+]\d+| \(.*\)|\[.*\])?(?: m=\S+)?$": "$1",
    # ctime and Twitter put the year last.
    r"^(?:\w{3} )?(\w{3}) +(\d\d?) (\d\d:.+) (\d{4})$": "$2 $1 $4 $3",
    # Web servers' logs have a colon after the date.
    r"^\[?(\d\d/\w{3}/\d{4}):([^\]]+)\]?$": "$1 $2",
}
_CLEAR_DATES = {
    r"^\d{4} \d\d? \d\d?$": "%Y %m %d",
    r"^\d\d? [a-z]+ \d{4}$": "%d %B %Y",
    r"^\d\d? [a-z]+ \d\d$": "%d %B %y",
    r"^[a-z]+ \d\d? \d{4}$": "%B %d %Y",
    r"^\d{4} [a-z]+ \d\d?$": "%Y %B %d",
}


def read_times(cells: pl.Series, lines: pl.Series, conventions: Conventions) -> pl.Series:
    """The cells' times; null where a cell is not a time."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    times = _from_numbers(numbers, cells, lines, conventions)
    for read in (_from_iso, _from_words):
        unread = (numbers.is_null() & times.is_null() & cells.is_not_null()).arg_true()
        if len(unread):
            times = times.scatter(unread, read(cells.gather(unread), lines.gather(unread), conventions))
    if (times != times.floor()).any():  # Times that Postgres would hold as one must be equal here, too.
        times = times.to_frame().select(_to_seconds(to_microseconds(pl.first())).fill_null(pl.first())).to_series()
    return times


def to_microseconds(seconds: pl.Expr) -> pl.Expr:
    """Whole microseconds, as Postgres holds a time; null for one that is not finite."""
    seconds = pl.when(seconds.abs() <= LATEST).then(seconds)
    return seconds.floor().cast(pl.Int64) * 10**6 + ((seconds - seconds.floor()) * 1e6).round().cast(pl.Int64)


def _to_seconds(microseconds: pl.Expr) -> pl.Expr:
    return microseconds // 10**6 + microseconds % 10**6 / 1e6


def _from_numbers(numbers: pl.Series, cells: pl.Series, lines: pl.Series, conventions: Conventions) -> pl.Series:
    number, frame = pl.col("number"), pl.DataFrame({"number": numbers, "cell": cells})
    unix = number
    for above, in_a_second in ((MILLISECONDS_ABOVE, 1e3), (LATEST * 1e3, 1e6), (LATEST * 1e6, 1e9)):
        unix = pl.when(number > above).then(number / in_a_second).otherwise(unix)
    if conventions.choice(BARE_NUMBER) == "unix" or numbers.null_count() == len(numbers):
        return frame.select(unix).to_series()
    serial = ((number - SERIAL_OF_1970) * DAY).round()
    compact = _seconds(pl.when(number.is_between(19e6, 22e6)).then("cell"), "%Y%m%d")
    if conventions.choice(BARE_NUMBER) is None:
        # A small number that is no usual date, such as a count of seconds from 0, neither raises nor settles a doubt.
        serial = pl.when(number.is_between(*USUAL_SERIALS)).then(serial).when(number.abs() < 1e8).then(unix)
    readings = frame.select(unix=unix, serial=serial, compact=compact).get_columns()
    return conventions.choose(BARE_NUMBER, readings, cells, lines)


def _from_iso(cells: pl.Series, lines: pl.Series, conventions: Conventions) -> pl.Series:
    """The quick way, for the cells that follow the first one's form of ISO 8601."""
    iso = pl.when(pl.first().str.contains(r"^[0-9]{4}-")).then(pl.first())
    for form in _ISO_FORMATS:
        if cells.head(1).to_frame().select(_seconds(iso, form)).item() is not None:
            return cells.to_frame().select(_seconds(iso, form, repetitive=False)).to_series()
    return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)


def _from_words(cells: pl.Series, lines: pl.Series, conventions: Conventions) -> pl.Series:
    date = pl.col("date")
    text = cells.str.strip_chars()
    for pattern, replacement in _REWRITES.items():
        text = text.str.replace(pattern, replacement)
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    parts = parts.with_columns(date.str.to_lowercase().str.replace_all(r"(\d)(?:st|nd|rd|th)\b", "$1"))
    parts = parts.with_columns(date.str.replace_all(r"[-/., ]+", " ").str.replace(r"\bsept\b", "sep"))

    def day(forms: dict[str, str]) -> pl.Series:
        found = [_seconds(pl.when(date.str.contains(shape)).then(date), form) for shape, form in forms.items()]
        return parts.select(pl.coalesce(found)).to_series()

    orders = [
        day({r"^\d\d? \d\d? \d{4}$": f"{two} %Y", r"^\d\d? \d\d? \d\d$": f"{two} %y"}) for two in ("%d %m", "%m %d")
    ]
    # 24/01/31 does not prove that days come first: it could begin with the year.
    proof = parts["date"].str.contains(r"\d{4}$") | orders[0].is_null()
    days = day(_CLEAR_DATES).fill_null(conventions.choose(DATE_ORDER, orders, cells, lines, proof))
    return days + parts.select(_clock()).to_series()


def _clock() -> pl.Expr:
    """Seconds from midnight UTC, given the parts of a time."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "pm"))
    zone = (number("hours") * 3600 + number("minutes") * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return hour * 3600 + number("minute") * 60 + number("second") - zone


def _seconds(text: pl.Expr, form: str, *, repetitive: bool = True) -> pl.Expr:
    return _to_seconds(text.str.to_datetime(form, time_unit="us", strict=False, cache=repetitive).dt.epoch("us"))
