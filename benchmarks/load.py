"""Load from wrk, a program that must be installed. Every request is for a user drawn at random."""

import re
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.service import KEY, Client

SCRIPT = """
local function lines(path)
  local found = {}
  for line in io.lines(path) do found[#found + 1] = line end
  return found
end
init = function()
  math.randomseed(%(seed)d)
  users, items = lines("%(folder)s/users"), lines("%(folder)s/items")
end
%(request)s
done = function(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""
LIST_OR_RATING = """
request = function()
  local user = users[math.random(#users)]
  if math.random() >= %(writes)f then return wrk.format("GET", "%(path)suser=" .. user) end
  local item = items[math.random(#items)]
  return wrk.format("POST", "/v1/ratings", nil, '[{"user":"' .. user .. '","item":"' .. item .. '","value":4}]')
end
"""
PAGES = """
local step, clicked = 0, {}
local function events(user, kind, count)
  local records = {}
  for k = 1, count do
    local item = items[1 + math.floor(#items * math.random() ^ 4)]
    records[k] = '{"user":"' .. user .. '","item":"' .. item .. '","kind":"' .. kind .. '"}'
  end
  wrk.headers["Content-Type"] = "application/json"
  return wrk.format("POST", "/v1/events", nil, "[" .. table.concat(records, ",") .. "]")
end
request = function()
  local page, stage = math.floor(step / 3), step % 3
  step = step + 1
  if stage == 0 then
    clicked[page] = users[math.random(#users)]
    return events(clicked[page], "click", 1)
  end
  local user = clicked[page - 50 * stage] or users[1]  -- so far back that the click has been acknowledged
  if stage == 1 then return wrk.format("GET", "/v1/recommendations/items?user=" .. user) end
  return events(user, "impression", 10)
end
"""
ITEMS, FRIENDS = "/v1/recommendations/items", "/v1/recommendations/friends"
DAY = 86_400


class Rate(NamedTuple):
    per_second: float
    p99_ms: float


@dataclass(frozen=True)
class Load:
    """`writes` is the share of requests that post one rating instead of getting `path`."""

    folder: Path

    @classmethod
    def naming(cls, folder: Path, users: Iterable[str], items: Iterable[str]) -> "Load":
        """The ids must need no escaping in an address or in JSON."""
        for name, ids in (("users", users), ("items", items)):
            (folder / name).write_text("\n".join(ids))
        return cls(folder)

    def rate(self, server: Client, path: str = ITEMS, *, writes: float = 0, clients: int = 8, seconds: int = 5) -> Rate:
        return _result(self._start(server, _lists(path, writes), clients, seconds))

    def pages(self, server: Client) -> Rate:
        """A page is three requests: a click, that user's next list, and its ten impressions."""
        requests, p99 = _result(self._start(server, PAGES, 32, 5))
        return Rate(requests / 3, p99)

    @contextmanager
    def meanwhile(self, server: Client, *, writes: float) -> Iterator[list[Rate]]:
        """Item lists for as long as the block takes. Afterwards the list holds their rate."""
        wrk, rates = self._start(server, _lists(ITEMS, writes), 8, DAY), []
        try:
            yield rates
        finally:
            wrk.send_signal(signal.SIGINT)
        rates.append(_result(wrk))

    def _start(self, server: Client, request: str, clients: int, seconds: int) -> subprocess.Popen[str]:
        script = self.folder / "requests.lua"
        script.write_text(SCRIPT % {"seed": time.time_ns() % 2**31, "request": request, **vars(self)})
        options = ["-t1", f"-c{clients}", f"-d{seconds}s", "-s", script, "-H", f"Authorization: Bearer {KEY}"]
        return subprocess.Popen(["wrk", *options, str(server.http.base_url)], stdout=subprocess.PIPE, text=True)


def _lists(path: str, writes: float) -> str:
    return LIST_OR_RATING % {"path": path + ("&" if "?" in path else "?"), "writes": writes}


def _result(wrk: subprocess.Popen[str]) -> Rate:
    rate, p99, errors = map(float, re.findall(r"RESULT(.*)", wrk.communicate()[0])[0].split())
    if errors:
        raise AssertionError(f"{errors:.0f} requests failed")
    return Rate(rate, p99)
