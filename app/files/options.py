"""What a caller can say about a file. Each option settles something that the file alone may leave open."""

from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.files.choices import OPTION_HELP, Dates, Decimal, Ids, LabelSeparator, Quoting, Separator, Zeros


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: str | None = Field(None, max_length=limits.TEXT_CHARACTERS, description=OPTION_HELP["columns"])
    set: list[str] = Field([], max_length=20, description=OPTION_HELP["set"])
    attributes: str | None = Field(None, max_length=limits.TEXT_CHARACTERS, description=OPTION_HELP["attributes"])
    dry_run: bool = Field(False, description=OPTION_HELP["dry_run"])
    skip_bad: bool = Field(False, description=OPTION_HELP["skip_bad"])
    sheet: str | None = Field(None, max_length=limits.ID_CHARACTERS, description=OPTION_HELP["sheet"])
    encoding: str = Field("utf-8", description=OPTION_HELP["encoding"])
    separator: Separator | None = Field(None, description=OPTION_HELP["separator"])
    header: bool | None = Field(None, description=OPTION_HELP["header"])
    quoting: Quoting | None = Field(None, description=OPTION_HELP["quoting"])
    decimal: Decimal | None = Field(None, description=OPTION_HELP["decimal"])
    dates: Dates | None = Field(None, description=OPTION_HELP["dates"])
    label_separator: LabelSeparator | None = Field(None, description=OPTION_HELP["label_separator"])
    ids: Ids | None = Field(None, description=OPTION_HELP["ids"])
    zeros: Zeros | None = Field(None, description=OPTION_HELP["zeros"])
