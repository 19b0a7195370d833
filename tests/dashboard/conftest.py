import time

import pytest

from app.store.batch import Batch
from app.store.transfer import save_each
from app.synthetic.world import FIRST_USER, generate
from tests.dashboard.visitor import MARKUP


@pytest.fixture(scope="session")
def society(new_kith):
    """A trained service with records of every kind, and a user whose every text, and whose id, is markup."""
    with new_kith() as kith:
        list(save_each(kith.runtime.database, (Batch(*batch) for batch in generate(200, 0, time.time())), by=""))
        fans = kith.ids("users", n=40)
        kith.write("users", {"id": MARKUP, "name": f"{MARKUP} name", "bio": MARKUP})
        kith.write("items", {"id": "marked", "title": MARKUP})
        kith.write("ratings", *({"user": user, "item": "marked", "value": 5} for user in [MARKUP, *fans]))
        kith.write("tags", {"user": MARKUP, "item": "marked", "tag": MARKUP})
        kith.write("edges", {"source": FIRST_USER, "target": MARKUP, "kind": "friend"})
        kith.write("comments", {"id": "marked", "author": MARKUP, "item": "marked", "text": f"Great {MARKUP}"})
        kith.write("questions", *({"id": f"m{k}", "author": fans[k], "topics": [MARKUP]} for k in range(9)))
        kith.write(
            "answers", *({"id": f"m{k}", "question": f"m{k}", "author": MARKUP, "accepted": True} for k in range(9))
        )
        kith.refresh()
        yield kith
