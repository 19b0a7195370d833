"""What an import says about a file, whether it takes it or refuses it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from app.errors import InvalidInput

PROBLEMS_LISTED = 20
PROBLEMS_IN_MESSAGE = 5


@dataclass
class Report:
    """How a file was read. `Imported`, in the API, describes each field."""

    format: str = ""
    rows: int = 0
    repeated: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    suggested_kind: str | None = None
    rating_range: tuple[float, float] | None = None
    unrated: int = 0
    rejected: int = 0
    problems: list[str] = field(default_factory=list)
    preview: list[dict[str, Any]] = field(default_factory=list)


class FileRefused(InvalidInput):
    """A refusal whose parts a form can show one by one."""

    def __init__(self, message: str, problems: Sequence[str] = (), suggested_kind: str | None = None) -> None:
        super().__init__(message)
        self.problems, self.suggested_kind = problems, suggested_kind


def bad_rows(report: Report) -> FileRefused:
    shown = " ".join(report.problems[:PROBLEMS_IN_MESSAGE])
    more = report.rejected - PROBLEMS_IN_MESSAGE
    shown += f" At least {more:,} more rows are bad." if more > 1 else ""
    message = f"{shown} Nothing was written; skip_bad leaves such rows out."
    return FileRefused(message, report.problems, report.suggested_kind)
