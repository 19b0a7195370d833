"""Where records go that name a user who has been merged into another. A merged id is stored as a tombstone."""

import numpy as np

from app.data.kinds import USERS
from app.store.log import Write

REDIRECTED_FOR = "1 day"


def find_redirects(write: Write, deleted: dict[str, int]) -> dict[str, str]:
    """For those of these ids and numbers that were merged, the id under which a record is stored.

    For a day that is the account's. After that it is the id itself, which starts again as a new user.
    """
    names = {number: name for name, number in deleted.items()}
    merges = write.db.exec_driver_sql(
        f"SELECT source, users.id, merges.at > now() - interval '{REDIRECTED_FOR}' "
        "FROM merges JOIN users ON users.n = target WHERE source = ANY(%b::int4[])",
        (np.array(list(names), np.int32),),
    )
    redirects = {}
    for source, target, recent in merges.all():
        redirects[names[source]] = target if recent else names[source]
        if not recent:
            write.logged(USERS, "UPDATE users SET id = %s, present = true WHERE n = %s", [names[source], source])
    return redirects
