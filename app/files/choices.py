"""The values and the meaning of each option for a file. `kith --help` reads them, so nothing slow is imported."""

from typing import Literal

STACK_EXCHANGE = "stackexchange"
"""What an import takes as its kind, beside the record kinds."""
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "colons": "::", "pipe": "|", "space": " "}
"""In order of preference, when several fit a file equally well."""

Separator = Literal["tab", "semicolon", "comma", "colons", "pipe", "space"]
Quoting = Literal["csv", "backslash", "postgres", "none"]
Decimal = Literal["point", "comma"]
Dates = Literal["day-first", "month-first", "unix", "serial", "compact"]
LabelSeparator = Literal["pipe", "comma", "semicolon"]
Ids = Literal["tidy", "exact"]
Zeros = Literal["unrated", "lowest"]
AttributeType = Literal["number", "text", "flag", "list"]
Format = Literal["jsonl", "csv"]
ExportFormat = Literal["jsonl", "csv", "parquet"]

OPTION_HELP = {
    "columns": "The field of each column, by position (`user,item,_,value`; `_` skips one) "
    "or by the file's own names (`reviewer:user,stars:value`).",
    "set": "A value for a field that the file lacks: `kind:trust`.",
    "attributes": "Columns to keep as attributes: `price,lang`, or `*` for all that hold no field. "
    "A type may follow a name: `zip:text`, `price:number`, `new:flag`, `sizes:list`.",
    "dry_run": "Check the file and show how it is read, but write nothing.",
    "skip_bad": "Leave out bad rows and import the rest.",
    "sheet": "Which of a workbook's sheets to read.",
    "encoding": "Of a file with no byte-order mark: `windows-1252`, `shift_jis`.",
    "separator": "What stands between cells. `colons` is `::`.",
    "header": "Whether the table's first row names its columns.",
    "quoting": "`csv`: a quote within quotes is doubled. `backslash`: it follows a backslash. "
    "`postgres`: COPY's backslashes. `none`: every character is itself.",
    "decimal": "The decimal mark, which settles `1.234` and `1,234`.",
    "dates": "`day-first` or `month-first` settles `01/02/2024`. A bare number is `unix` time, "
    "a spreadsheet's `serial` day (45322), or a `compact` date (20240131).",
    "label_separator": "What stands between the labels in one cell.",
    "ids": "`tidy`: `1.0` is the id `1`. `exact`: every id is kept as written, even `#N/A` and `NULL`.",
    "zeros": "A rating of 0 is `unrated`, and left out; or it is the `lowest` rating.",
}
