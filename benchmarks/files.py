"""The public sets' own files, unchanged, through the importer: it must store every message, and other keys once."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd

from app.store.database import Database
from app.store.embedded import EmbeddedPostgres
from benchmarks.harness import parser_with_data, print_table, timed
from benchmarks.service import scratch_folder, serve

SPACES, TAB = r"\s+", "\t"
# File, kind, options; and for counting its keys apart from Kith: separator, lines to skip, the key's columns.
FILES = [
    ("filmtrust/ratings.txt", "ratings", {}, SPACES, 0, [0, 1]),
    ("filmtrust/trust.txt", "edges", {"columns": "source,target,weight", "set": "kind:trust"}, SPACES, 0, [0, 1]),
    ("ciaodvd/movie-ratings.txt", "ratings", {"columns": "user,item,_,_,value,at"}, ",", 0, [0, 1]),
    ("ciaodvd/trusts.txt", "edges", {"columns": "source,target,weight", "set": "kind:trust"}, ",", 0, [0, 1]),
    ("lastfm-2k/user_artists.dat", "events", {"set": "kind:play"}, TAB, 1, [0, 1]),
    ("lastfm-2k/user_friends.dat", "edges", {}, TAB, 1, [0, 1]),
    ("ml-latest-small/ratings.csv", "ratings", {}, ",", 1, [0, 1]),
    ("amazon-spammers/profiles.txt", "ratings", {}, SPACES, 0, [0, 1]),
    ("ego-facebook/facebook_combined.txt.gz", "edges", {"set": "kind:friend"}, SPACES, 0, [0, 1]),
    ("collegemsg/CollegeMsg.txt", "messages", {"columns": "sender,recipient,at"}, SPACES, 0, [0, 1, 2]),
    ("email-dnc/email-dnc.edges", "messages", {"columns": "sender,recipient,at"}, ",", 0, [0, 1, 2]),
    ("email-eu-core/email-Eu-core.txt", "messages", {}, SPACES, 0, [0, 1]),
    ("arenas-email/out.arenas-email", "messages", {}, SPACES, 1, [0, 1]),
    ("meetup-nashville/member-to-group-edges.csv", "memberships", {}, ",", 1, [0, 1]),
    ("reddit-subs/edges_50K.csv", "memberships", {"columns": "user,community,_"}, ",", 1, [0, 1]),
]


def keys_of(path: Path, separator: str, skipped: int, key: list[int], *, unordered: bool) -> list[object]:
    rows = pd.read_csv(
        path, sep=separator, header=None, skiprows=skipped, usecols=key, dtype=str, keep_default_na=False
    )
    return list(map(frozenset if unordered else tuple, rows.to_numpy().tolist()))


def rows(data: Path) -> Iterator[list[object]]:
    with scratch_folder() as folder, serve("--no-worker", data_dir=folder) as server:
        for name, kind, options, *layout in FILES:
            seconds = timed(server.upload, kind, (data / name).read_bytes(), **options)
            with closing(Database(EmbeddedPostgres(folder).url)) as database, database.begin() as db:
                stored = db.exec_driver_sql(f"DELETE FROM {kind}").rowcount
            friendships = kind == "edges" and options.get("set") != "kind:trust"
            keys = keys_of(data / name, *layout, unordered=friendships)
            expected = len(keys if kind == "messages" else set(keys))
            yield [name, f"{stored:,}", "yes" if stored == expected else f"NO: {expected:,}", f"{seconds:.1f}"]


if __name__ == "__main__":
    print_table(["file", "records", "as expected", "seconds"], rows(parser_with_data(__doc__).parse_args().data))
