"""Which column holds which field, going by the names that people usually give them."""

import re
from collections.abc import Collection, Sequence

from app.data.fields import Field, Kind, Type
from app.errors import InvalidInput

ColumnMap = dict[str, tuple[int, ...]]
"""Each field's column. A time may be spread over several: a date and a clock time, or a year, month and day."""

_USER = "user member customer account person profile reviewer rater visitor uid"
_ITEM = "item movie film product artist track song album book article post video game business asin isbn sku iid"
_COMMUNITY = "community group club subreddit forum channel team department"
_OWN_IDS = {"users": _USER, "items": _ITEM, "communities": _COMMUNITY}
_USUAL_NAMES = {
    "user": _USER,
    "item": _ITEM,
    "community": _COMMUNITY,
    "author": "owner owneruser creator createdby writer " + _USER,
    "source": "from fromuser fromnode src follower truster trustor user user1 usera node1 id1",
    "target": "to touser tonode dst dest friend followee followed following trustee user2 userb node2 id2",
    "sender": "from fromuser source src author",
    "recipient": "to touser receiver target dst dest",
    "reporter": "reportedby from",
    "question": "parent",
    "tag": "tagvalue label keyword",
    "kind": "type event eventtype action interaction relation relationship",
    "value": "rating score stars overall vote movierating bookrating",
    "weight": "count plays playcount strength value trustvalue",
    "score": "votes points",
    "at": "timestamp createdat created creationdate datetime date time ts unixtime eventtime ratedat sentat joinedat "
    "postedat publishedat reviewdate",
    "expires": "expiresat expiry until",
    "name": "displayname fullname communityname groupname clubname title username",
    "title": "name itemname productname movietitle booktitle",
    "description": "about summary overview words body text",
    "bio": "about aboutme biography description",
    "text": "body content message comment review question answer title",
    "categories": "category genres genre tags",
    "topics": "topic tags categories category",
    "aliases": "alias nicknames nickname",
    "accepted": "isaccepted best",
    "hidden": "ishidden",
    "verdict": "decision",
}
_SPREAD_TIMES = (("year", "month", "day"), ("date", "time"))
_TIE_KINDS = {"friend": "friend", "follower": "follow", "followee": "follow", "trustee": "trust"}


def normalize_name(name: str) -> str:
    """`User ID`, `user_id` and `userId` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def count_known(kind: Kind, names: Sequence[str]) -> int:
    """How many different names among these stand for a field of the kind."""
    known = {name for field in kind.fields for rank in _ranked_names(kind, field) for name in rank}
    return len(known.intersection(map(normalize_name, names)))


def match_names(kind: Kind, names: Sequence[str], columns: str | None, constants: Collection[str]) -> ColumnMap:
    """Find the fields among a file's column names. `columns` goes first, and `constants` fields need no column."""
    if columns and ":" not in columns:
        return _by_position(kind, columns, len(names), constants)
    free = dict(enumerate(map(normalize_name, names)))
    column_map = _renamed(kind, columns, free) if columns else {}
    for name in constants:
        if name in column_map or name in free.values():
            raise _set_twice(name)
    for field in kind.fields:
        if field.name not in column_map and field.name not in constants and (found := _find(kind, field, free, names)):
            column_map[field.name] = found
            free = {index: name for index, name in free.items() if index not in found}
    return column_map


def implied_values(kind: Kind, names: Sequence[str]) -> dict[str, str]:
    """What the names themselves say: a file with a `friendID` column holds friendships."""
    ties = {_TIE_KINDS.get(normalize_name(name).removesuffix("id")) for name in names} - {None}
    return {"kind": str(ties.pop())} if kind.name == "edges" and len(ties) == 1 else {}


def field_named(kind: Kind, name: str, option: str) -> Field:
    for field in kind.fields:
        if field.name == name.strip().lower():
            return field
    fields = ", ".join(field.name for field in kind.fields)
    raise InvalidInput(f"`{option}` names {name[:40]!r}, but the fields of {kind.name} are {fields}.")


def _ranked_names(kind: Kind, field: Field) -> list[list[str]]:
    """Names for the field, the surest first. Two columns of one rank leave it open which is meant."""
    if field.type is Type.ID:
        nouns = _OWN_IDS.get(kind.name, kind.name.removesuffix("s") + " post").split()
        return [["id"], [noun + "id" for noun in nouns], nouns, ["username"] if kind.name == "users" else []]
    own, others = normalize_name(field.name), _USUAL_NAMES.get(field.name, "").split()
    if field.type is Type.REFERENCE:
        named = [noun + "name" for noun in (own, *others)]
        return [[own + "id"], [own], [noun + "id" for noun in others], others, named]
    return [[own], others] if field.type is Type.NUMBER else [[name] for name in (own, *others)]


def _find(kind: Kind, field: Field, free: dict[int, str], names: Sequence[str]) -> tuple[int, ...]:
    index_of = {name: index for index, name in free.items()}
    spread = [parts for parts in _SPREAD_TIMES if field.name == "at" and set(parts) <= set(index_of)]
    for rank in _ranked_names(kind, field):
        found = [index for index, name in free.items() if name in rank]
        if len(found) > 1:
            first, second = (names[index][:40] for index in found[:2])
            raise InvalidInput(
                f"Both {first!r} and {second!r} could be `{field.name}`. Say which, as in columns={first}:{field.name}."
            )
        if found and not any(free[found[0]] in parts for parts in spread):
            return (found[0],)
    return tuple(index_of[part] for part in spread[0]) if spread else ()


def _by_position(kind: Kind, columns: str, width: int, constants: Collection[str]) -> ColumnMap:
    wanted = [name.strip() for name in columns.split(",")]
    if len(wanted) != width:
        raise InvalidInput(
            f"`columns` names {len(wanted)} columns, but the file has {width}. Name each one, with _ for those to skip."
        )
    column_map: ColumnMap = {}
    for index, name in enumerate(wanted):
        if name not in ("_", ""):
            _assign(column_map, field_named(kind, name, "columns"), index)
    for name in constants:
        if name in column_map:
            raise _set_twice(name)
    return column_map


def _renamed(kind: Kind, columns: str, free: dict[int, str]) -> ColumnMap:
    """Apply `theirs:ours` pairs, and take their columns out of `free`."""
    column_map: ColumnMap = {}
    for pair in columns.split(","):
        theirs, _, ours = pair.rpartition(":")
        index = next((index for index, name in free.items() if name == normalize_name(theirs)), None)
        if index is None:
            raise InvalidInput(f"`columns` has {pair[:80]!r}, but the file has no column {theirs[:40]!r}.")
        del free[index]
        if ours.strip() != "_":
            _assign(column_map, field_named(kind, ours, "columns"), index)
    return column_map


def _assign(column_map: ColumnMap, field: Field, index: int) -> None:
    if field.name in column_map and field.type is not Type.TIME:
        raise InvalidInput(f"`columns` names `{field.name}` twice. Put _ for the column to skip.")
    column_map[field.name] = (*column_map.get(field.name, ()), index)


def _set_twice(name: str) -> InvalidInput:
    return InvalidInput(f"`set` gives `{name}`, but the file has that column. Drop one: _ in `columns` skips a column.")
