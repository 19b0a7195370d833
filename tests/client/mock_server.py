"""A server on loopback that gives scripted replies, and keeps the requests."""

import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

HANG_UP = None


@dataclass
class Reply:
    status: int = 200
    body: object = field(default_factory=lambda: {"written": 1, "skipped": 0})
    headers: dict = field(default_factory=dict)
    delay_seconds: float = 0


@contextmanager
def mock_server(*replies, on_request=lambda request: None):
    """Gives the replies in turn, and then that of a successful write."""
    script, requests = iter(replies), []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body, at=time.monotonic()))
            on_request(requests[-1])
            if (reply := next(script, Reply())) is HANG_UP:
                return
            time.sleep(reply.delay_seconds)
            content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response_only(reply.status)
            for name, value in ({"Content-Length": len(content)} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()
