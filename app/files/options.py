"""What a caller can say about a file. Each option settles something that the file alone may leave open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app import limits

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


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: str | None = Field(
        None,
        max_length=limits.TEXT_CHARACTERS,
        description="The field of each column, by position (`user,item,_,value`; `_` skips one) "
        "or by the file's own names (`reviewer:user,stars:value`).",
    )
    set: list[str] = Field([], max_length=20, description="A value for a field that the file lacks: `kind:trust`.")
    dry_run: bool = Field(False, description="Check the file and show how it is read, but write nothing.")
    skip_bad: bool = Field(False, description="Leave out bad rows and import the rest.")
    encoding: str = Field("utf-8", description="Of a file with no byte-order mark: `windows-1252`, `shift_jis`.")
    separator: Separator | None = Field(None, description="What stands between cells. `colons` is `::`.")
    header: bool | None = Field(None, description="Whether the table's first row names its columns.")
    quoting: Quoting | None = Field(
        None, description="`csv`: double quotes. `postgres`: COPY's backslashes. `none`: every character is itself."
    )
    decimal: Decimal | None = Field(None, description="The decimal mark, which settles `1.234` and `1,234`.")
    dates: Dates | None = Field(
        None,
        description="`day-first` or `month-first` settles `01/02/2024`. A bare number is `unix` time, "
        "a spreadsheet's `serial` day (45322), or a `compact` date (20240131).",
    )
    label_separator: LabelSeparator | None = Field(None, description="What stands between the labels in one cell.")
