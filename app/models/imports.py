"""The libraries that only fits need are imported on first use, which keeps them out of the API's processes."""

import threading

importing = threading.Lock()
"""Held meanwhile: two threads that import parts of one package can each find the other's half done, and fail."""
