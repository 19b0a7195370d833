"""The types of single inputs, which requests and stored scenarios share."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, StringConstraints, WithJsonSchema

from app import limits
from app.data.values import NO_CONTROL_CHARACTERS, parse_time


def _digits(value: Any) -> Any:
    return str(value) if type(value) is int else value


Name = Annotated[str, StringConstraints(min_length=1, max_length=limits.ID_CHARACTERS, pattern=NO_CONTROL_CHARACTERS)]
"""An id in a path or a query."""
Id = Annotated[Name, BeforeValidator(_digits, json_schema_input_type=Name | int)]
"""An id in a body, where an integer stands for its digits."""
Names = Annotated[list[Name], Field(default_factory=list, max_length=limits.REPEATED_VALUES)]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_CHARACTERS, pattern=r"^[^\x00]*$")]
Time = Annotated[
    float,
    PlainValidator(parse_time),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}], "examples": ["2024-03-01T08:00:00Z"]}),
]
"""ISO 8601, or Unix seconds or milliseconds; read as Unix seconds."""


def example(value: Any) -> ConfigDict:
    """A schema's `model_config`, with its example for /docs."""
    return ConfigDict(json_schema_extra={"examples": [value]})


def model_names(title: str, names: Iterable[str]) -> Any:
    """The type of a `model` parameter."""
    return StrEnum(title, {name: name for name in names})


class Strict(BaseModel):
    """A query or a body. An unknown field is refused."""

    model_config = ConfigDict(extra="forbid")


class Paging(Strict):
    n: int = Field(10, ge=1, le=limits.PAGE_RESULTS, description="How many results.")
    cursor: str | None = Field(None, description="The `next` of the page before, with the other parameters unchanged.")
