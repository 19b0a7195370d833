"""Which column holds which field, going by the names that people usually give them."""

from collections.abc import Collection, Sequence
from functools import cache

from app.data.fields import Field, Kind, Type
from app.data.kinds import KINDS
from app.errors import InvalidInput
from app.files.column_options import ATTRIBUTE, SKIP, ColumnOptions, attribute_name, normalize_name

ColumnMap = dict[str, tuple[int, ...]]
"""Each target's column. A time may be spread over several: a date and a clock time, or a year, month and day."""

_USER = "user member customer account person profile reviewer rater visitor uid"
_ITEM = "item movie film product artist track song album book article post video game business asin isbn sku iid"
_COMMUNITY = "community group club subreddit forum channel team department"
_OWN_IDS = {"users": _USER, "items": _ITEM, "communities": _COMMUNITY}
_USUAL_NAMES = {
    "user": _USER,
    "item": _ITEM,
    "community": _COMMUNITY,
    "items.community": "subreddit",
    "author": "owner owneruser creator createdby writer " + _USER,
    "items.author": "owner owneruser creator createdby " + _USER,
    "creators": "authors bookauthor writers writer artists directors director",
    "source": "from fromuser fromnode src follower truster trustor user user1 usera node1 id1",
    "target": "to touser tonode dst dest friend followee followed following trustee user2 userb node2 id2",
    "sender": "from fromuser source src author",
    "recipient": "to touser receiver target dst dest",
    "reporter": "reportedby from",
    "question": "parent",
    "tag": "tagvalue label keyword",
    "kind": "type event eventtype eventname feedbacktype action interaction relation relationship",
    "type": "producttype itemtype",
    "value": "rating score stars overall vote movierating bookrating myrating",
    "weight": "count plays playcount strength value trustvalue",
    "score": "votes points",
    "at": "timestamp createdat created creationdate datetime date time ts unixtime eventtime ratedat sentat joinedat "
    "postedat publishedat reviewdate eventtimestamp occurredat playedat unixreviewtime uts",
    "expires": "expiresat expiry until",
    "name": "displayname fullname communityname groupname clubname title username",
    "title": "name itemname productname movietitle booktitle",
    "description": "about summary overview words body bodyhtml text",
    "bio": "about aboutme biography description",
    "text": "body content message comment review question answer title",
    "categories": "category genres genre tags",
    "topics": "topic tags categories category",
    "aliases": "alias nicknames nickname",
    "vector": "embedding",
    "accepted": "isaccepted best",
    "hidden": "ishidden",
    "verdict": "decision",
}
_LAST_RESORT_IDS = {"users": ["username"], "items": ["handle"]}
_SPREAD_TIMES = (("year", "month", "day"), ("date", "time"))
_TIE_KINDS = {"friend": "friend", "follower": "follow", "followee": "follow", "trustee": "trust"}
_SHOPIFY_NAMES = {"published": "listed", "variantprice": "price"}
USUAL_WORDS = frozenset(" ".join([*_USUAL_NAMES, *_USUAL_NAMES.values(), "id address email"]).split())


def count_known(kind: Kind, names: Sequence[str], asked: ColumnOptions) -> int:
    """How many different names among these stand for a field of the kind, or are named in an option."""
    known = {name for field in kind.fields for rank in _ranked_names(kind, field) for name in rank}
    known.update(map(normalize_name, [*asked.by_name, *asked.attributes]))
    return len(known.intersection(filter(None, map(normalize_name, names))))


def are_export_names(kind: Kind, names: Sequence[str]) -> bool:
    """Whether these are the columns of an export. An earlier version's lacks the fields added at the end since."""
    fields = [field.name for field in kind.fields]
    least = fields.index("at") + 1 if kind.dated else min(len(fields), 4)
    return len(names) >= least and list(names) == fields[: len(names)]


def is_shopify(names: Sequence[str]) -> bool:
    """Whether these are the columns of Shopify's product export."""
    found = set(map(normalize_name, names))
    return "handle" in found and not found.isdisjoint({"option1value", "variantsku", "variantprice"})


def match_names(kind: Kind, names: Sequence[str], asked: ColumnOptions) -> ColumnMap:
    """Find fields and attributes among a file's columns: by the options, the usual names, then `attributes=*`."""
    free = dict(enumerate(map(normalize_name, names)))
    column_map: ColumnMap = {}
    for index, target in _stated_targets(names, asked).items():
        del free[index]
        if target in column_map and (target.startswith(ATTRIBUTE) or kind[target].type is not Type.TIME):
            raise InvalidInput(f"`columns` names `{target.lstrip(ATTRIBUTE)}` twice. Put _ for the column to skip.")
        if target != SKIP:
            column_map[target] = (*column_map.get(target, ()), index)
    for name in asked.constants:
        if name in column_map or name in free.values():
            raise InvalidInput(
                f"`set` gives `{name}`, but the file has that column. Drop one: _ in `columns` skips a column."
            )
    for field in kind.fields:
        wanted = field.name not in column_map and field.name not in asked.constants
        if wanted and (found := _find(kind, field, free, names)):
            column_map[field.name] = found
            free = {index: name for index, name in free.items() if index not in found}
    if asked.other_attributes:
        for index in (index for index, name in free.items() if name and not name.startswith(("unnamed", "column"))):
            target = ATTRIBUTE + attribute_name(names[index])
            if target in column_map:
                raise _both(names[column_map[target][0]], names[index], target.lstrip(ATTRIBUTE))
            column_map[target] = (index,)
    return column_map


def implied_values(kind: Kind, names: Sequence[str]) -> dict[str, str]:
    """What the names themselves say: a file with a `friendID` column holds friendships."""
    ties = {_TIE_KINDS.get(normalize_name(name).removesuffix("id")) for name in names} - {None}
    return {"kind": str(ties.pop())} if kind.name == "edges" and len(ties) == 1 else {}


def fitting_kinds(names: Sequence[str]) -> dict[str, int]:
    """The kinds whose required fields are among these columns, each with the number of columns that it would read.

    A missing `kind` is no obstacle, since `set` often gives it.
    """
    counts = {}
    for kind in KINDS.values():
        try:
            column_map = match_names(kind, names, ColumnOptions())
        except InvalidInput:
            continue
        if set(missing_fields(kind, column_map)) <= {"kind"}:
            counts[kind.name] = sum(map(len, column_map.values()))
    return counts


def missing_fields(kind: Kind, supplied: Collection[str]) -> list[str]:
    return [field.name for field in kind.fields if field.required and field.name not in supplied]


def _stated_targets(names: Sequence[str], asked: ColumnOptions) -> dict[int, str]:
    """The columns, by index, that `columns` or `attributes` names."""
    if asked.in_order and len(asked.in_order) != len(names):
        raise InvalidInput(
            f"`columns` names {len(asked.in_order)} columns, but the file has {len(names)}. "
            "Name each one, with _ for those to skip."
        )
    targets = dict(enumerate(asked.in_order))
    aliases = _SHOPIFY_NAMES if is_shopify(names) else {}

    def claim(name: str, target: str) -> bool:
        for index, column in enumerate(map(normalize_name, names)):
            if index not in targets and normalize_name(name) in (column, aliases.get(column)):
                targets[index] = target
                return True
        return False

    unnamed = {name: ATTRIBUTE + name for name in asked.attributes if not asked.names(ATTRIBUTE + name)}
    for option, pairs in (("columns", asked.by_name), ("attributes", unnamed)):
        for name, target in pairs.items():
            if not claim(name, target):
                raise InvalidInput(f"`{option}` names {name[:40]!r}, but the file has no such column: {listed(names)}.")
    return targets


def listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:12]) + (", ..." if len(names) > 12 else "")


@cache
def _ranked_names(kind: Kind, field: Field) -> list[list[str]]:
    """Names for the field, the surest first. Two columns of one rank leave it open which is meant."""
    if field.type is Type.ID:
        nouns = _OWN_IDS.get(kind.name, kind.name.removesuffix("s") + " post").split()
        return [["id"], [noun + "id" for noun in nouns], nouns, _LAST_RESORT_IDS.get(kind.name, [])]
    own = normalize_name(field.name)
    others = _USUAL_NAMES.get(f"{kind.name}.{field.name}", _USUAL_NAMES.get(field.name, "")).split()
    if field.type is Type.REFERENCE:
        named = [noun + "name" for noun in (own, *others)]
        return [[own + "id"], [own], [noun + "id" for noun in others], others, named]
    return [[own], others] if field.type is Type.NUMBER else [[name] for name in (own, *others)]


def _find(kind: Kind, field: Field, free: dict[int, str], names: Sequence[str]) -> tuple[int, ...]:
    index_of = {name: index for index, name in free.items()}
    spread = [parts for parts in _SPREAD_TIMES if field.name == "at" and set(parts) <= set(index_of)]
    shopify = [[name] for name, ours in _SHOPIFY_NAMES.items() if ours == field.name and is_shopify(names)]
    for rank in _ranked_names(kind, field) + shopify:
        found = [index for index, name in free.items() if name in rank]
        if len(found) > 1:
            raise _both(names[found[0]], names[found[1]], field.name)
        if found and not any(free[found[0]] in parts for parts in spread):
            return (found[0],)
    return tuple(index_of[part] for part in spread[0]) if spread else ()


def _both(first: str, second: str, target: str) -> InvalidInput:
    first, second = first[:40], second[:40]
    return InvalidInput(
        f"Both {first!r} and {second!r} could be `{target}`. Say which, as in columns={first}:{target}."
    )
