"""The worker's memory between refreshes."""

import platform
import subprocess
import sys

import pytest

SCRIPT = """
import psutil
from app.processes import release_memory

blocks = [b"x" * (50_000 + k % 2) for k in range(4000)]
kept = blocks[::100]  # They keep the heap from shrinking by itself.
del blocks
before = psutil.Process().memory_info().rss
release_memory()
print(before - psutil.Process().memory_info().rss)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators release memory by themselves.")
def test_freed_memory_goes_back_to_the_system():
    released = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True).stdout

    assert int(released) > 100e6
