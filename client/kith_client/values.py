"""The types that the generated code builds on, and how values are sent."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, Generic, TypeAlias, TypeVar
from uuid import UUID

T = TypeVar("T")
Id: TypeAlias = str | int | UUID
"""Kith keeps and returns its text."""
Time: TypeAlias = date | str | float
"""A date or datetime, ISO 8601, or Unix seconds. One with no zone is in UTC."""
OneOrMany: TypeAlias = T | Iterable[T]
FilePath: TypeAlias = str | os.PathLike[str]


class Results(Generic[T]):
    """A reply that also reads as the list of its `results`."""

    results: list[T]

    def __iter__(self) -> Iterator[T]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> T:
        return self.results[index]


class Page(Results[T]):
    """A part of a longer list."""

    next: str | None


def many(given: Any) -> Iterable[Any]:
    """A lone id or record is a list of one. Otherwise, deleting "ana" would delete the users "a" and "n"."""
    return [given] if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable) else given


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"A value of type {type(value).__name__} cannot be sent as JSON.")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)


def to_json(value: Any) -> bytes:
    return _ENCODER.encode(value).encode()
