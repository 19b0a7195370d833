"""Reading JSON bodies in bounded memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from app import limits
from app.errors import TooLarge, Unavailable

BEFORE_A_VALUE = b",[{"


@dataclass
class HeldBytes:
    """Of all the bodies that one process is working on."""

    count: int = 0


class HeldBody:
    """One request's body, which counts against the limits from its arrival until its `release`."""

    def __init__(self, held: HeldBytes, receive: Receive) -> None:
        self._held, self._receive, self._size = held, receive, 0

    async def receive(self) -> Message:
        return self._counted(await self._receive())

    async def read(self) -> bytes:
        """Starlette's own reading, through an asynchronous generator, takes as long as validating a small write."""
        parts = []
        while True:
            message = self._counted(await self._receive())
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                return b"".join(parts)

    def release(self) -> None:
        self._held.count -= self._size

    def _counted(self, message: Message) -> Message:
        size = len(message.get("body", b""))
        self._size += size
        self._held.count += size
        check_size(self._size)
        if self._held.count > limits.HELD_BODY_BYTES and size:
            raise Unavailable("The server is reading too many large requests at once. Try again shortly.")
        return message


def check_size(body_bytes: int) -> None:
    if body_bytes > limits.BODY_BYTES:
        raise TooLarge(
            f"The body is over {limits.BODY_BYTES // 2**20} MB. Send it in parts, or as a file to /v1/import."
        )


def parse_body(schema: TypeAdapter[Any], body: bytes) -> Any:
    """The parser builds every value before it checks any, at hundreds of bytes each, so they are counted first."""
    if len(body) > limits.JSON_VALUES and _count_values(body) > limits.JSON_VALUES:
        raise TooLarge(f"The body holds over {limits.JSON_VALUES:,} JSON values. Send fewer records at a time.")
    return schema.validate_json(body)


def _count_values(body: bytes) -> int:
    characters = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside_texts = ~np.logical_xor.accumulate(characters == ord('"'))
    return sum(int(np.count_nonzero((characters == mark) & outside_texts)) for mark in BEFORE_A_VALUE)
