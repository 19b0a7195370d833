import time

import httpx
import psutil


def eventually(check, seconds=90):
    """Wait until `check` returns something true, without failing."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if found := check():
                return found
        except (AssertionError, httpx.TransportError, psutil.Error):
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline
        time.sleep(0.1)
