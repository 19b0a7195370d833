"""How a route's arguments become requests, and its responses a result."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError

from kith_client.errors import ApiError, KithError
from kith_client.exchange import Request, Steps
from kith_client.values import FilePath, T, many, to_json

BATCH_BYTES = 1_000_000
"""A JSON value takes two bytes or more, so a batch also stays under the server's limit of 500,000 values."""
JSON = {"Content-Type": "application/json"}
Parameters = Mapping[str, Any]


@dataclass(frozen=True)
class Route(Generic[T]):
    method: str
    path: str
    reply: type[T]
    repeatable: bool = True
    slow: bool = False
    in_query: tuple[str, ...] | None = None
    """If the body is a JSON object: the parameters that go in the address instead."""
    lists: tuple[str, ...] = ()
    """The fields of that object that are arrays."""
    batch_size: int = 0
    formats: tuple[str, ...] = ()

    def call(self, parameters: Parameters, *ids: Any, array: Any = None) -> Steps[T]:
        """One request. `ids` fill the path, and `array` is the body of a route that takes one."""
        given = {name: value for name, value in parameters.items() if value is not None}
        body = None if array is None else to_json(many(array))
        if self.in_query is not None:
            fields = {name: given.pop(name) for name in list(given) if name not in self.in_query}
            body = to_json({name: many(value) if name in self.lists else value for name, value in fields.items()})
        return self._parse((yield self._request(given, ids, body=body, headers=JSON if body else {})))

    def write(self, parameters: Parameters, records: Any) -> Steps[T]:
        """A request for each batch, in order, and the sum of their counts. Each has an idempotency key of its own."""
        query = dict(parameters)
        key = quote(query.pop("idempotency_key", None) or secrets.token_urlsafe(16))
        if records is None:
            return self._parse((yield self._request(query, body=b"null", headers=JSON | {"Idempotency-Key": key})))
        done, counts = 0, []
        try:
            for batch in _batches(many(records), self.batch_size):
                headers = JSON | {"Idempotency-Key": f"{key}:{done}"}
                reply: Any = self._parse((yield self._request(query, body=b"[%s]" % b",".join(batch), headers=headers)))
                counts.append(astuple(reply))
                done += len(batch)
        except Exception as error:
            if isinstance(error, KithError):
                error.done = done
            if done:
                error.add_note(f"The first {done:,} records are done. The batch that failed starts with the next one.")
            raise
        return self.reply(**dict(zip(vars(reply), map(sum, zip(*counts, strict=True)), strict=True)))

    def upload(self, parameters: Parameters, file: FilePath | bytes, *ids: Any) -> Steps[T]:
        body = file if isinstance(file, bytes) else Path(file)
        if isinstance(body, Path):
            _refuse_special_file(body)
        return self._parse((yield self._request(parameters, ids, body=body)))

    def download(self, parameters: Parameters, file: FilePath, *ids: Any) -> Steps[Path]:
        """Stream the reply to a file, which appears only when it is whole."""
        target = Path(file).resolve()
        _refuse_special_file(target)
        extension = Path(file).suffix.removeprefix(".").lower()
        if extension in self.formats and not parameters.get("format"):
            parameters = {**parameters, "format": extension}
        partial = target.with_name(f".kith-{secrets.token_hex(8)}.part")
        partial.touch(mode=0o600)
        try:
            yield self._request(parameters, ids, save_to=partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        return Path(file)

    def _request(self, parameters: Parameters, ids: Iterable[Any] = (), **rest: Any) -> Request:
        # Dots are escaped too, or the ids "." and ".." would be read as steps of the path.
        path = self.path.format(*(quote(str(id), safe="").replace(".", "%2E") for id in ids))
        query = json.loads(to_json({name: value for name, value in parameters.items() if value is not None}))
        return Request(self.method, path, query, self.repeatable, self.slow, **rest)

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.reply)

    def _parse(self, response: httpx.Response) -> T:
        try:
            return self._adapter.validate_json(response.content or b"null")
        except ValidationError as error:
            advice = "Check the client's URL, and that its release matches the server's."
            raise ApiError(response.status_code, None, f"The reply is not a {self.reply.__name__}. {advice}") from error


def _batches(records: Iterable[Any], size: int) -> Iterator[list[bytes]]:
    """Records as JSON, one batch at a time, so that a generator of any length fits in memory. At least one batch."""
    batch: list[bytes] = []
    held_bytes = 0
    for row, given in enumerate(records, 1):
        try:
            record = to_json(given)
        except (TypeError, ValueError) as error:  # Such as a data frame's NaN.
            error.add_note(f"It is in record {row:,}.")
            raise
        if batch and (len(batch) == size or held_bytes + len(record) >= BATCH_BYTES):
            yield batch
            batch, held_bytes = [], 0
        batch.append(record)
        held_bytes += len(record) + 1
    yield batch


def _refuse_special_file(path: Path) -> None:
    """A retry could not read a pipe again, and a download would replace a device."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder, a pipe or a device. Give the path of a regular file.")
