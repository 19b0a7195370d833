"""Every record kind, declared once. Tables, routes, imports, exports and arrays are derived from this."""

from app import limits
from app.data.fields import NEVER, UNKNOWN_TIME, Field, Kind, Type

EDGE_KINDS = ("friend", "follow", "trust", "request", "dismiss", "mute", "block")
FRIEND, FOLLOW, TRUST, REQUEST, DISMISS, MUTE, BLOCK = range(len(EDGE_KINDS))
DECIDED_VERDICTS = ("ok", "spam")
DECIDED_OK, DECIDED_SPAM = range(len(DECIDED_VERDICTS))
POST_KINDS = ("comment", "question", "answer", "item")
POST_VERDICTS = ("ok", "spam", "abuse")
BLOCKLIST_VERDICTS = ("suspect", "spam", "abuse")
MEANINGS = ("interest", "dislike", "impression", "undo", "none")
VALUE_TYPES = ("number", "text", "flag", "list", "vector")


def _reference(name: str, refers: str, description: str, *, required: bool = True) -> Field:
    return Field(name, Type.REFERENCE, description, refers=refers, required=required)


def _text(name: str, description: str) -> Field:
    return Field(name, Type.TEXT, description, default="")


def _labels(name: str, description: str) -> Field:
    return Field(name, Type.LABELS, description, default=())


def _flag(name: str, description: str, *, default: bool = False) -> Field:
    return Field(name, Type.FLAG, description, default=default)


def _choice(name: str, choices: tuple[str, ...], description: str) -> Field:
    return Field(name, Type.CHOICE, description, required=True, choices=choices)


def _by_name(name: str, choices: tuple[str | bool, ...], description: str) -> Field:
    return Field(name, Type.CHOICE, f"{description} `null`: go by the kind's name.", choices=(None, *choices))


ID = Field("id", Type.ID, "Your app's id for it, kept exactly.", required=True)
AT = Field("at", Type.TIME, "When it happened. Left out: now. `null`: unknown.", default=UNKNOWN_TIME)
EXPIRES = Field("expires", Type.TIME, "When it lapses. `null`: never.", default=NEVER)
USER = _reference("user", "users", "The user's id.")
ITEM = _reference("item", "items", "The item's id.")
AUTHOR = _reference("author", "users", "The id of the user who wrote it.", required=False)
TEXT = _text("text", "What was written.")
WEIGHT = Field("weight", Type.NUMBER, "How much: plays, seconds, strength.", default=1.0, minimum=0)
HIDDEN = _flag("hidden", "Never recommend it.")
DESCRIPTION = _text("description", "What it is about.")
ATTRIBUTES = Field(
    "attributes",
    Type.ATTRIBUTES,
    "Numbers, texts, flags and lists of texts, for filters. Merged key by key; `null` removes a key.",
    default={},
)
COMMUNITY = _reference("community", "communities", "The community's id.")
REPORTER = _reference("reporter", "users", "Who complained.")
REASON = _text("reason", "What they said.")
MODERATOR = _text("moderator", "Who decided.")
NOTE = _text("note", "Why.")
POST_KIND = _choice("kind", POST_KINDS, "What the post is.")
POST = _reference("post", "terms", "The post's id.")

USERS = Kind(
    "users",
    "The people in your app.",
    ("id",),
    (
        ID,
        _text("name", "The name that others see."),
        _labels("aliases", "Other names that texts use for this person."),
        _text("bio", "What they say about themselves."),
        _flag("discoverable", "Whether they may be suggested to others.", default=True),
        _flag("private_ties", "Their ties lead to no suggestion for others and appear in no reason."),
        ATTRIBUTES,
    ),
    {"id": "ana", "name": "Ana"},
)
ITEMS = Kind(
    "items",
    "What can be recommended: films, posts, products.",
    ("id",),
    (
        ID,
        _text("title", "The title that users see."),
        DESCRIPTION,
        _labels("categories", "What lists can be filtered by."),
        AUTHOR,
        HIDDEN,
        _flag("listed", "If false, only `rank` and its author's followers' feeds return it.", default=True),
        EXPIRES,
        AT,
        _text("type", "What sort of item it is, such as `book` or `post`."),
        _labels("creators", "Credits, such as writers or artists. They are not accounts."),
        _reference("community", "communities", "The community that it was posted in.", required=False),
        ATTRIBUTES,
        Field("vector", Type.VECTOR, "An embedding. All items' vectors have one length."),
    ),
    {"id": "blue-train", "title": "Blue Train", "categories": ["jazz"]},
)
COMMUNITIES = Kind(
    "communities",
    "Groups that users can join.",
    ("id",),
    (ID, _text("name", "The name that users see."), DESCRIPTION, HIDDEN, ATTRIBUTES),
    {"id": "jazz-club", "name": "Jazz club", "description": "Records and concerts"},
)
RATINGS = Kind(
    "ratings",
    "What users think of items, on any scale. Under the scale's midpoint is a dislike.",
    ("user", "item"),
    (USER, ITEM, Field("value", Type.NUMBER, "The rating.", required=True), AT),
    {"user": "ana", "item": "blue-train", "value": 5},
)
EVENTS = Kind(
    "events",
    "What users did with items.",
    ("user", "item", "kind", "at"),
    (
        USER,
        ITEM,
        _reference("kind", "terms", "Any word. `event_kinds` say how it is read."),
        WEIGHT,
        AT,
    ),
    {"user": "ana", "item": "blue-train", "kind": "play"},
)
TAGS = Kind(
    "tags",
    "Words that users attach to items.",
    ("user", "item", "tag"),
    (USER, ITEM, _reference("tag", "terms", "The word or phrase."), AT),
    {"user": "ana", "item": "blue-train", "tag": "hard bop"},
)
EDGES = Kind(
    "edges",
    "Ties and barriers between users.",
    ("source", "target", "kind"),
    (
        _reference("source", "users", "The user who acted."),
        _reference("target", "users", "The other user."),
        _choice("kind", EDGE_KINDS, "One `friend` row holds both ways."),
        WEIGHT,
        AT,
    ),
    {"source": "ana", "target": "ben", "kind": "friend"},
)
MEMBERSHIPS = Kind(
    "memberships",
    "Who has joined which community.",
    ("user", "community"),
    (USER, COMMUNITY, AT),
    {"user": "ana", "community": "jazz-club"},
)
DISMISSALS = Kind(
    "dismissals",
    "Communities that a user does not want to be offered.",
    ("user", "community"),
    (USER, COMMUNITY, AT),
    {"user": "ben", "community": "jazz-club"},
)
MESSAGES = Kind(
    "messages",
    "Who wrote to whom. The text is optional.",
    ("sender", "recipient", "at", "serial"),
    (
        _reference("sender", "users", "Who wrote."),
        _reference("recipient", "users", "To whom."),
        TEXT,
        AT,
        Field("serial", Type.INTEGER, "Tells apart two people's messages that have the same time.", default=0),
    ),
    {"sender": "ana", "recipient": "ben", "text": "See you at eight?"},
)
COMMENTS = Kind(
    "comments",
    "What users wrote about items.",
    ("id",),
    (ID, AUTHOR, _reference("item", "items", "The item's id.", required=False), TEXT, AT),
    {"id": "c1", "author": "ana", "item": "blue-train", "text": "A wonderful record."},
)
QUESTIONS = Kind(
    "questions",
    "What users asked.",
    ("id",),
    (ID, AUTHOR, _labels("topics", "What the question is about."), TEXT, AT),
    {"id": "q1", "author": "ana", "topics": ["vinyl"], "text": "How do I clean a record?"},
)
ANSWERS = Kind(
    "answers",
    "Answers to questions.",
    ("id",),
    (
        ID,
        _reference("question", "questions", "The question's id.", required=False),
        AUTHOR,
        _flag("accepted", "The asker's choice. Accepting one answer withdraws it from the others."),
        Field("score", Type.NUMBER, "Readers' votes.", default=0.0),
        TEXT,
        AT,
    ),
    {"id": "a1", "question": "q1", "author": "ben", "accepted": True, "text": "With a carbon brush."},
)
REPORTS = Kind(
    "reports",
    "Users' complaints about other users.",
    ("reporter", "user"),
    (REPORTER, USER, REASON, AT),
    {"reporter": "ana", "user": "deals4u", "reason": "adverts"},
)
DECISIONS = Kind(
    "decisions",
    "Moderators' verdicts, which override the model's.",
    ("user",),
    (USER, _choice("verdict", DECIDED_VERDICTS, "What the moderator decided."), MODERATOR, NOTE, EXPIRES, AT),
    {"user": "deals4u", "verdict": "spam", "moderator": "mod"},
    scope="moderate",
    replaced_whole=True,
)
POST_REPORTS = Kind(
    "post_reports",
    "Users' complaints about posts.",
    ("reporter", "kind", "post"),
    (REPORTER, POST_KIND, POST, REASON, AT),
    {"reporter": "ana", "kind": "comment", "post": "c9", "reason": "insults"},
)
POST_DECISIONS = Kind(
    "post_decisions",
    "Moderators' verdicts on posts. One decided `spam` or `abuse` leaves all lists and all training.",
    ("kind", "post"),
    (POST_KIND, POST, _choice("verdict", POST_VERDICTS, "What the moderator decided."), MODERATOR, NOTE, AT),
    {"kind": "comment", "post": "c9", "verdict": "abuse", "moderator": "mod"},
    scope="moderate",
    replaced_whole=True,
)
APPEALS = Kind(
    "appeals",
    "Users' objections to a verdict. The account is pending until its next decision.",
    ("user",),
    (USER, TEXT, AT),
    {"user": "deals4u", "text": "I only shared my own shop once."},
    replaced_whole=True,
)
WAVE_DECISIONS = Kind(
    "wave_decisions",
    "Verdicts on waves, which near-copies then get too. They hold no text, and outlive the wave's posts.",
    ("id",),
    (
        ID,
        _choice("verdict", POST_VERDICTS, "What the moderator decided."),
        _labels("fingerprints", "Digests of the wave's texts and links."),
        MODERATOR,
        NOTE,
        AT,
    ),
    {"id": "3fa2c19b", "verdict": "spam", "moderator": "mod"},
    scope="moderate",
)
BLOCKLIST = Kind(
    "blocklist",
    "Words, phrases and domains that earn a text a verdict.",
    ("id",),
    (ID, _choice("verdict", BLOCKLIST_VERDICTS, "The verdict on a text that holds it.")),
    {"id": "bad.example", "verdict": "spam"},
    scope="moderate",
    most_records=limits.BLOCKLIST_ENTRIES,
)
EVENT_KINDS = Kind(
    "event_kinds",
    "How a kind of event is read. The ids `rating`, `tag` and `comment` also stand for those records.",
    ("id",),
    (
        ID,
        _by_name("meaning", MEANINGS, "What it says about the user and the item."),
        _by_name("consumes", (False, True), "Whether the item then leaves the user's lists."),
        _by_name("public", (False, True), "Whether other users may learn of it."),
    ),
    {"id": "view", "consumes": False},
    scope="admin",
    most_records=limits.EVENT_KINDS,
)
SCENARIOS = Kind(
    "scenarios",
    "Stored parameters of a list, under a name.",
    ("id",),
    (
        ID,
        Field("route", Type.TEXT, "The list's route, such as `recommendations/items`.", default="", required=True),
        Field("parameters", Type.JSON, "That route's parameters.", default={}),
        Field("arms", Type.JSON, "An experiment's arms, each with `name`, `share` and `parameters`.", default=[]),
    ),
    {"id": "home", "route": "recommendations/items", "parameters": {"n": 12}},
    scope="admin",
    most_records=limits.SCENARIOS,
)
TERMS = Kind("terms", "Tags, event kinds and posts' ids, numbered so that records hold integers.", ("id",), (ID,), {})
FIELD_TYPES = Kind(
    "field_types",
    "The type that its first write gave each attribute, such as `items.price`, and the length of `items.vector`.",
    ("id",),
    (ID, _choice("type", VALUE_TYPES, "What it holds."), Field("length", Type.INTEGER, "Of a vector.", default=0)),
    {},
)

KINDS = {
    kind.name: kind
    for kind in (
        *(EVENT_KINDS, USERS, ITEMS, COMMUNITIES, RATINGS, EVENTS, TAGS, EDGES, MEMBERSHIPS, DISMISSALS),
        *(MESSAGES, COMMENTS, QUESTIONS, ANSWERS, REPORTS, DECISIONS, POST_REPORTS, POST_DECISIONS, APPEALS),
        *(WAVE_DECISIONS, BLOCKLIST, SCENARIOS),
    )
}
"""The kinds that apps write, in an order in which they can be imported."""
STORED_KINDS = {TERMS.name: TERMS, FIELD_TYPES.name: FIELD_TYPES, **KINDS}
POSTS = dict(zip(POST_KINDS, (COMMENTS, QUESTIONS, ANSWERS, ITEMS), strict=True))
"""The record kind of each kind of post."""
