"""A proxy on loopback that ends TLS and passes plain HTTP on, so that Kith sees `http` and the browser `https`."""

import selectors
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest


@contextmanager
def tls_proxy(upstream, folder):
    """Yields its origin. The certificate is self-signed."""
    if not shutil.which("openssl"):
        pytest.skip("There is no openssl on PATH.")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) as browser,
                socket.create_connection(("127.0.0.1", urlsplit(upstream).port)) as kith,
                selectors.DefaultSelector() as readable,
            ):
                for side in (browser, kith):
                    readable.register(side, selectors.EVENT_READ)
                while True:
                    source = readable.select()[0][0].fileobj
                    if not (data := source.recv(2**16)):
                        return
                    (kith if source is browser else browser).sendall(data)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128  # A browser opens more connections at once than the default of 5.

    with Server(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
