"""What a caller can say about a file. Each option settles something that the file alone may leave open."""

from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.files.choices import MEANINGS, Dates, Decimal, Ids, LabelSeparator, Quoting, Separator, Zeros


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: str | None = Field(None, max_length=limits.TEXT_CHARACTERS, description=MEANINGS["columns"])
    set: list[str] = Field([], max_length=20, description=MEANINGS["set"])
    attributes: str | None = Field(None, max_length=limits.TEXT_CHARACTERS, description=MEANINGS["attributes"])
    dry_run: bool = Field(False, description=MEANINGS["dry_run"])
    skip_bad: bool = Field(False, description=MEANINGS["skip_bad"])
    sheet: str | None = Field(None, max_length=limits.ID_CHARACTERS, description=MEANINGS["sheet"])
    encoding: str = Field("utf-8", description=MEANINGS["encoding"])
    separator: Separator | None = Field(None, description=MEANINGS["separator"])
    header: bool | None = Field(None, description=MEANINGS["header"])
    quoting: Quoting | None = Field(None, description=MEANINGS["quoting"])
    decimal: Decimal | None = Field(None, description=MEANINGS["decimal"])
    dates: Dates | None = Field(None, description=MEANINGS["dates"])
    label_separator: LabelSeparator | None = Field(None, description=MEANINGS["label_separator"])
    ids: Ids | None = Field(None, description=MEANINGS["ids"])
    zeros: Zeros | None = Field(None, description=MEANINGS["zeros"])
