"""The documented rules in plain dictionaries, to hold the service against."""

from collections import defaultdict

KEYS = {
    "ratings": ("user", "item"),
    "events": ("user", "item", "kind", "at"),
    "tags": ("user", "item", "tag"),
    "edges": ("source", "target", "kind"),
    "memberships": ("user", "community"),
    "decisions": ("user",),
}
NAMES = dict.fromkeys(("user", "source", "target", "author"), "users") | {"item": "items", "community": "communities"}


class PlainModel:
    def __init__(self):
        self.records = defaultdict(dict)
        self.deleted = set()

    def key(self, kind, record):
        if kind == "edges" and record["kind"] == "friend":
            return (*sorted((record["source"], record["target"])), "friend")
        return tuple(record[name] for name in KEYS[kind]) if kind in KEYS else record["id"]

    def write_all(self, kind, records):
        """The counts of the reply. Decisions are stored in turn, and other records all at once."""
        counts = {"written": 0, "skipped": 0, "superseded": 0}
        for part in zip(records) if kind == "decisions" else [records]:
            for record, is_stored in [(record, self.write(kind, record)) for record in part]:
                if not is_stored:
                    counts["skipped"] += 1
                else:
                    latest = self.records[kind][self.key(kind, record)]
                    counts["written" if record.get("at") == latest.get("at") else "superseded"] += 1
        return counts

    def write(self, kind, record):
        """Whether the record was stored rather than skipped."""
        named = [(NAMES[field], value) for field, value in record.items() if field in NAMES and value]
        if self.deleted.intersection(named):
            return False
        for space, name in named:
            self.records[space].setdefault(name, {"id": name})
        key = self.key(kind, record)
        old = self.records[kind].get(key, {})
        if kind not in KEYS or (record["at"] or 0) >= (old.get("at") or 0):
            self.records[kind][key] = old | record
        self.deleted.discard((kind, key))
        return True

    def delete(self, kind, record):
        key = self.key(kind, record)
        if self.records[kind].pop(key, None) is None:
            return 0
        if kind not in KEYS:
            self.deleted.add((kind, key))
            for other, records in list(self.records.items()):
                for naming in list(records.values()):
                    if any(NAMES.get(field) == kind and value == key for field, value in naming.items()):
                        self.delete(other, naming)
        return 1

    def edge(self, source, target, *kinds):
        edges = ({"source": source, "target": target, "kind": kind} for kind in kinds)
        return any(self.key("edges", edge) in self.records["edges"] for edge in edges)

    def spammer(self, user):
        return self.records["decisions"].get((user,), {}).get("verdict") == "spam"

    def visitor(self, user):
        """Their only records are events, all of which are private here."""

        def has(kind, field="user", kinds=None):
            return any(r.get(field) == user and (not kinds or r["kind"] in kinds) for r in self.records[kind].values())

        public = has("ratings") or has("tags") or has("memberships") or has("items", "author") or has("edges", "source")
        return has("events") and not (public or has("edges", "target", ("friend", "follow", "trust", "request")))

    def items_for(self, user):
        met = [*self.records["ratings"].values(), *self.records["tags"].values()]
        met += [event for event in self.records["events"].values() if event["kind"] != "impression"]
        seen = {record["item"] for record in met if record["user"] == user}

        def barred(author):
            blocked = self.edge(user, author, "mute", "block") or self.edge(author, user, "block")
            return author == user or self.spammer(author) or blocked

        return {
            name
            for name, item in self.records["items"].items()
            if name not in seen and not item.get("hidden") and item.get("listed", True)
            if not (item.get("author") and barred(item["author"]))
        }

    def friends_for(self, user):
        return {
            name
            for name, other in self.records["users"].items()
            if name != user and other.get("discoverable", True) and not (self.spammer(name) or self.visitor(name))
            if not self.edge(user, name, "friend", "follow", "trust", "request", "dismiss", "mute", "block")
            if not self.edge(name, user, "request", "block")
        }

    def communities_for(self, user):
        shown = {name for name, community in self.records["communities"].items() if not community.get("hidden")}
        return {name for name in shown if (user, name) not in self.records["memberships"]}
