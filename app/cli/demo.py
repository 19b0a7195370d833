"""A generated social world to try Kith on."""

import shlex
import sys
import time

import httpx

from app.cli.demo_experiment import load_experiment
from app.data.kinds import EVENTS, USERS
from app.settings import Settings
from app.store import log
from app.store.batch import Batch
from app.store.database import Database
from app.store.numbering import Numbering
from app.store.reads import list_records
from app.store.writes import save
from app.synthetic.world import FIRST_USER, generate

DEMO_USERS = 1000


def load_demo(database: Database) -> None:
    """In one transaction, and only once: what you change in the demo is there when you come back."""
    with log.writing(database) as write:
        if not list_records(write.db, USERS, {}, 1)[0]:
            numbering, now = Numbering(), time.time()
            batches = [Batch(kind, columns) for kind, columns in generate(DEMO_USERS, 0, now)]
            for batch in batches:
                save(write, numbering, batch)
            clicks = next(batch.columns for batch in batches if batch.kind is EVENTS)
            load_experiment(write, numbering, clicks["user"], clicks["item"], now)


def announce_demo(settings: Settings, url: str) -> None:
    """Train, and then print a request that works as it stands."""
    if settings.api_key:
        key, spelled = settings.api_key.get_secret_value(), "$KITH_API_KEY"
    else:
        key = spelled = settings.key_file.read_text().strip()
    print("Training on the demo's world. The first time, this also compiles Kith's kernels.", flush=True)
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=None, trust_env=False) as http:
        while True:
            try:
                reply = http.post("/v1/models/refresh", params={"wait": True})
                break
            except httpx.TransportError:
                time.sleep(0.2)
    if not reply.is_success:
        print(reply.json()["detail"], file=sys.stderr)
        return
    query = {"user": FIRST_USER, "type": "book", "n": "3", "explain": "true"}
    request = httpx.URL(f"{url}/v1/recommendations/items", params=query)
    print(
        f"\nThe demo is ready. Try:\n\n    curl -H \"Authorization: Bearer {spelled}\" '{request}'\n\n"
        f"The dashboard is at {url}/ (log in with the same key), and the routes at {url}/docs.\n"
        f"For the other commands: export KITH_DATA_DIR={shlex.quote(str(settings.data_dir))}\n",
        flush=True,
    )
