"""The values and the meaning of each option for a file. `kith --help` reads them, so nothing slow is imported."""

from typing import Literal

STACK_EXCHANGE = "stackexchange"
"""What an import takes as its kind, beside the record kinds."""
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "colons": "::", "pipe": "|", "space": " "}
"""In order of preference, when several fit a file equally well."""

Separator = Literal["tab", "semicolon", "comma", "colons", "pipe", "space"]
Quoting = Literal["csv", "postgres", "none"]
Decimal = Literal["point", "comma"]
Dates = Literal["day-first", "month-first", "unix", "serial", "compact"]
LabelSeparator = Literal["pipe", "comma", "semicolon"]
Format = Literal["jsonl", "csv"]

MEANINGS = {
    "columns": "The field of each column, by position (`user,item,_,value`; `_` skips one) "
    "or by the file's own names (`reviewer:user,stars:value`).",
    "set": "A value for a field that the file lacks: `kind:trust`.",
    "dry_run": "Check the file and show how it is read, but write nothing.",
    "skip_bad": "Leave out bad rows and import the rest.",
    "encoding": "Of a file with no byte-order mark: `windows-1252`, `shift_jis`.",
    "separator": "What stands between cells. `colons` is `::`.",
    "header": "Whether the table's first row names its columns.",
    "quoting": "`csv`: double quotes. `postgres`: COPY's backslashes. `none`: every character is itself.",
    "decimal": "The decimal mark, which settles `1.234` and `1,234`.",
    "dates": "`day-first` or `month-first` settles `01/02/2024`. A bare number is `unix` time, "
    "a spreadsheet's `serial` day (45322), or a `compact` date (20240131).",
    "label_separator": "What stands between the labels in one cell.",
}
