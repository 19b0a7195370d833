"""Uvicorn's HTTP/1.1, extended: offers to upgrade are declined, stalled clients are cut off, writes are joined."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HELD_BYTES = 65_536
"""More is sent at once, so that a long reply still waits for a slow reader."""
KEEP_ALIVE_SECONDS = 620
"""Longer than the 600 s for which the usual load balancers keep an idle connection."""
STALL_SECONDS = 60.0


class Protocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(cast(asyncio.Transport, HeldWrites(transport)))
        self._reading_head = False
        self._last_progress: object = None
        self._received = 0
        self._idle_checks = 0
        self._stall_check = self.loop.call_later(STALL_SECONDS, self._close_if_stalled)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stall_check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            # The parser stops after such a head, and would drop the body. It gets the request again, without the offer.
            if self.parser.get_method() == b"CONNECT":
                return self.send_400_response("CONNECT is not supported.")
            line = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
            headers = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
            self.data_received(b"\r\n".join([line, *headers, b"", data[upgrade.args[0] :]]))
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
        return None

    def _should_upgrade(self) -> bool:
        """Keeps uvicorn from serving a request that offers an upgrade before `data_received` has taken that out."""
        return True

    def on_message_begin(self) -> None:
        self._reading_head, self._idle_checks = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._reading_head = False
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        """Uvicorn would start a keep-alive timer for each request. The check for stalls does that job."""
        self._idle_checks = 0
        if self.pipeline:
            super().on_response_complete()
        elif not self.transport.is_closing():
            self.flow.resume_reading()

    def _close_if_stalled(self) -> None:
        """If, since the last check, the client has not finished a head, sent any of a body or read any of a reply.

        Also if it has asked for nothing for as long as connections are kept alive.
        """
        cycle = self.cycle
        progress: object = None
        if self._reading_head:
            progress = "head", id(self.scope)
        elif self.flow.write_paused:
            progress = "reply", self.transport.get_write_buffer_size(), cast(HeldWrites, self.transport).sent
        elif cycle and cycle.more_body and not self.flow.read_paused:
            progress = "body", self._received
        elif not cycle or cycle.response_complete:
            self._idle_checks += 1
        if progress and progress == self._last_progress:
            self.transport.abort()
        elif not progress and (self._idle_checks - 1) * STALL_SECONDS >= self.timeout_keep_alive:
            self.transport.close()
        else:
            self._last_progress = progress
            self._stall_check = self.loop.call_later(STALL_SECONDS, self._close_if_stalled)


class HeldWrites:
    """A transport that holds what is written until the event loop's next turn."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._loop, self._held = transport, asyncio.get_running_loop(), b""
        self.is_closing = transport.is_closing
        self.sent = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, content: bytes) -> None:
        if not self._held:
            self._loop.call_soon(self._send)
        self._held += content
        if len(self._held) > HELD_BYTES:
            self._send()

    def close(self) -> None:
        self._send()
        self._transport.close()

    def _send(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self.sent += len(held)
            self._transport.write(held)
