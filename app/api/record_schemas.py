"""The JSON shapes of each record kind, derived from its declaration."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal, NotRequired

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    WithJsonSchema,
    create_model,
    with_config,
)
from pydantic import Field as Described
from typing_extensions import TypedDict

from app import limits
from app.api.schemas import Id, Name, Paging, Text, Time, example
from app.data.attributes import check_attributes
from app.data.fields import MAX_INTEGER, Field, Kind, Type
from app.serving.attribution import CREDITED_KINDS

AttributeValue = bool | float | str | list[str]
Number = Annotated[float, Described(strict=True, ge=-limits.NUMBER, le=limits.NUMBER)]
RECOMMENDATION = Field(
    "recommendation", Type.TEXT, "The id of the list that led to it. Counted, not stored.", default=""
)
STORED_TYPES: dict[Type, Any] = {
    Type.ID: str,
    Type.TEXT: str,
    Type.LABELS: list[str],
    Type.NUMBER: float,
    Type.FLAG: bool,
    Type.TIME: datetime | None,
    Type.INTEGER: int,
    Type.ATTRIBUTES: dict[str, AttributeValue],
}


def _null_as(default: Any) -> Callable[[Any], Any]:
    return lambda value: default if value is None else value


def _sent_type(kind: Kind, field: Field, *, id_type: Any = Id) -> Any:
    match field.type:
        case Type.ID | Type.REFERENCE:
            return id_type if field.required else id_type | None
        case Type.NUMBER:
            return Number if field.minimum is None else Annotated[Number, Described(ge=field.minimum)]
        case Type.INTEGER:
            return Annotated[int, Described(ge=0, le=MAX_INTEGER)]
        case Type.VECTOR:
            return (
                Annotated[list[Number], Described(min_length=1, max_length=limits.VECTOR_LENGTH, fail_fast=True)] | None
            )
        case Type.ATTRIBUTES:
            values = WithJsonSchema(TypeAdapter(dict[str, AttributeValue | None]).json_schema())
            return Annotated[dict[str, Any], AfterValidator(partial(check_attributes, kind)), values]
        case Type.FLAG:
            return Annotated[bool, Described(strict=True)]
        case Type.CHOICE:
            return Literal[field.choices]
    labels = Annotated[list[Id], Described(max_length=limits.LABELS, fail_fast=True)]
    document = list[dict[str, Any]] if isinstance(field.default, list) else dict[str, Any]
    given: Any = {Type.TEXT: Text, Type.TIME: Time, Type.LABELS: labels, Type.JSON: document}[field.type]
    return Annotated[given | None, AfterValidator(_null_as(field.default))]


def _title(kind: Kind, role: str) -> str:
    return f"{kind.name.title().replace('_', '')}{role}"


def _typed_dict(kind: Kind, role: str, fields: list[Field], sample: dict[str, Any]) -> Any:
    """A dictionary holds only the fields that were sent, which is what an upsert needs to know."""
    types = {field: Annotated[_sent_type(kind, field), Described(description=field.description)] for field in fields}
    members = {field.name: type_ if field.required else NotRequired[type_] for field, type_ in types.items()}
    config = ConfigDict(extra="forbid", json_schema_extra={"examples": [sample]})
    return with_config(config)(TypedDict(_title(kind, role), members))  # type: ignore[operator]


def _batch(element: Any) -> Any:
    return Annotated[list[element], Described(max_length=limits.BATCH_RECORDS, fail_fast=True)]


def records_schema(kind: Kind) -> Any:
    fields = [*kind.fields, RECOMMENDATION] if kind in CREDITED_KINDS else list(kind.fields)
    return _batch(_typed_dict(kind, "Record", fields, kind.example))


def keys_schema(kind: Kind) -> Any:
    sample = {name: kind.example[name] for name in kind.key if kind[name].required}
    key = _typed_dict(kind, "Key", [kind[name] for name in kind.key], sample)
    if kind.numbered:
        bare_id = BeforeValidator(lambda sent: sent if isinstance(sent, dict) else {"id": sent}, key | Id)
        key = Annotated[key, bare_id]
    return _batch(key)


def filter_schema(kind: Kind) -> type[Paging]:
    fields: dict[str, Any] = {
        name: (
            _sent_type(kind, kind[name], id_type=Name) | None,
            Described(None, description="Only records with this value."),
        )
        for name in kind.key
    }
    return create_model(_title(kind, "Filter"), __base__=Paging, **fields)


def stored_schemas(kind: Kind) -> tuple[type[BaseModel], type[BaseModel]]:
    """Of one stored record, and of a page of them."""
    fields: dict[str, Any] = {
        field.name: (
            STORED_TYPES.get(field.type) or _sent_type(kind, field, id_type=str),
            Described(description=field.description),
        )
        for field in kind.fields
    }
    sample = {field.name: None if field.type is Type.TIME else field.default for field in kind.fields} | kind.example
    record = create_model(_title(kind, "Stored"), __config__=example(sample), **fields)
    page = create_model(
        _title(kind, "Page"),
        __config__=example({"results": [sample], "next": None}),
        results=(list[record], ...),
        next=(str | None, ...),
    )
    return record, page
