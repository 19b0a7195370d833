"""Cursors: a reader's position in a list, signed, so that it holds only for the list that it came from."""

import base64
import hashlib
import hmac
import struct
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import orjson

from app.api.schemas import Paging
from app.errors import InvalidInput
from app.lists.arrangement import LOOKBACK
from app.lists.request import FIRST_PAGE, CursorState

Element = TypeVar("Element")
SIGNATURE_BYTES = 12
PACKED_FROM = 64
PLAIN, PACKED = 2, 3
HEAD = struct.Struct("<Bifd")  # the form of what follows, and a CursorState's last, ceiling and started
FOREIGN = "cursor: is not one that this list gave out. Start again without it."


class Cursors:
    def __init__(self, secret: bytes, *which_list: object) -> None:
        """`which_list` is the route's name, and whatever else makes it another list."""
        self._secret, self._list = secret, repr(which_list).encode()

    def seal(self, value: Any) -> str:
        """A cursor that holds any JSON value."""
        return self._sign(orjson.dumps(value))

    def open(self, cursor: str) -> Any:
        return orjson.loads(self._verify(cursor))

    def page(self, elements: Iterable[Element], paging: Paging) -> tuple[Sequence[Element], str | None]:
        """One page of a list that stays as it is, and the next page's cursor."""
        start = self.open(paging.cursor) if paging.cursor else 0
        end = start + paging.n
        ahead = elements[start : end + 1] if isinstance(elements, Sequence) else list(islice(elements, start, end + 1))
        return ahead[: paging.n], self.seal(end) if len(ahead) > paging.n else None

    def seal_state(self, state: CursorState) -> str:
        """A thousand results must fit in an address, so all but the latest are packed as their sorted numbers' gaps."""
        shown, form = state.shown.astype("<i4", copy=False), PLAIN if len(state.shown) < PACKED_FROM else PACKED
        head = HEAD.pack(form, state.last, state.ceiling, state.started)
        if form == PLAIN:
            return self._sign(head + shown.tobytes())
        gaps = np.diff(np.append(np.sort(shown[:-LOOKBACK]), shown[-LOOKBACK:]), prepend=0).astype("<i4")
        return self._sign(head + zlib.compress(gaps.view(np.uint8).reshape(-1, 4).T.tobytes()))

    def open_state(self, cursor: str | None) -> CursorState:
        if not cursor:
            return FIRST_PAGE
        content = self._verify(cursor)
        if content[0] not in (PLAIN, PACKED):
            raise InvalidInput(FOREIGN)
        (form, *rest), body = HEAD.unpack_from(content), content[HEAD.size :]
        if form == PLAIN:
            shown = np.frombuffer(body, "<i4")
        else:
            shown = np.frombuffer(zlib.decompress(body), np.uint8).reshape(4, -1).T.copy().view("<i4").cumsum()
        return CursorState(shown.astype(np.int32), *rest)

    def _sign(self, content: bytes) -> str:
        signature = hashlib.blake2b(self._list + content, key=self._secret, digest_size=SIGNATURE_BYTES).digest()
        return base64.urlsafe_b64encode(signature + content).rstrip(b"=").decode()

    def _verify(self, cursor: str) -> bytes:
        try:
            content = base64.urlsafe_b64decode(cursor + "==")[SIGNATURE_BYTES:]
            if hmac.compare_digest(self._sign(content), cursor):
                return content
        except (ValueError, TypeError):
            pass
        raise InvalidInput(FOREIGN)
