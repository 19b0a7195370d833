"""Load from wrk, a program that must be installed. Every request is for a user drawn at random."""

import re
import subprocess
import tempfile
import time
from typing import NamedTuple

from benchmarks.service import KEY, Client

SCRIPT = """
math.randomseed(%(seed)d)
request = function()
  local user = "u" .. math.random(0, %(last)d)
  if math.random() >= %(writes)f then return wrk.format("GET", "%(path)s?user=" .. user) end
  local item = "i" .. math.random(0, math.floor(%(last)d / 2))
  return wrk.format("POST", "/v1/ratings", nil, '[{"user":"' .. user .. '","item":"' .. item .. '","value":4}]')
end
done = function(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Rate(NamedTuple):
    per_second: float
    p99_ms: float


def hammer(server: Client, path: str, users: int, *, writes: float = 0, clients: int = 8, seconds: int = 5) -> Rate:
    """`writes` is the share of requests that post one rating instead."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(SCRIPT % {"seed": time.time_ns() % 2**31, "last": users - 1, "writes": writes, "path": path})
        script.flush()
        command = [
            "wrk",
            "-t1",
            f"-c{clients}",
            f"-d{seconds}s",
            "-s",
            script.name,
            "-H",
            f"Authorization: Bearer {KEY}",
        ]
        output = subprocess.run([*command, str(server.http.base_url)], capture_output=True, text=True, check=True)
    rate, p99, errors = map(float, re.findall(r"RESULT(.*)", output.stdout)[0].split())
    if errors:
        raise AssertionError(f"{errors:.0f} requests to {path} failed")
    return Rate(rate, p99)
