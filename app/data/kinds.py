"""Every record kind, declared once. Tables, routes, imports, exports and arrays are derived from this."""

from app.data.fields import NEVER, UNKNOWN_TIME, Field, Kind, Type

EDGE_KINDS = ("friend", "follow", "trust", "request", "dismiss", "mute", "block")
FRIEND, FOLLOW, TRUST, REQUEST, DISMISS, MUTE, BLOCK = range(len(EDGE_KINDS))
DECIDED_VERDICTS = ("ok", "spam")
DECIDED_OK, DECIDED_SPAM = range(len(DECIDED_VERDICTS))
BUILT_IN_TERMS = ("dislike", "impression")
DISLIKE, IMPRESSION = range(len(BUILT_IN_TERMS))


def _reference(name: str, refers: str, description: str, *, required: bool = True) -> Field:
    return Field(name, Type.REFERENCE, description, refers=refers, required=required)


def _text(name: str, description: str) -> Field:
    return Field(name, Type.TEXT, description, default="")


def _labels(name: str, description: str) -> Field:
    return Field(name, Type.LABELS, description, default=())


def _flag(name: str, description: str, *, default: bool = False) -> Field:
    return Field(name, Type.FLAG, description, default=default)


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
        _flag("listed", "If false, only `rank` returns it.", default=True),
        EXPIRES,
        AT,
    ),
    {"id": "blue-train", "title": "Blue Train", "categories": ["jazz"]},
)
COMMUNITIES = Kind(
    "communities",
    "Groups that users can join.",
    ("id",),
    (ID, _text("name", "The name that users see."), DESCRIPTION, HIDDEN),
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
        _reference("kind", "terms", "Any word. `dislike` is negative; `impression` is shown but not opened."),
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
        Field("kind", Type.CHOICE, "One `friend` row holds both ways.", required=True, choices=EDGE_KINDS),
        WEIGHT,
        AT,
    ),
    {"source": "ana", "target": "ben", "kind": "friend"},
)
MEMBERSHIPS = Kind(
    "memberships",
    "Who has joined which community.",
    ("user", "community"),
    (USER, _reference("community", "communities", "The community's id."), AT),
    {"user": "ana", "community": "jazz-club"},
)
MESSAGES = Kind(
    "messages",
    "Who wrote to whom. The text is optional.",
    ("sender", "recipient", "at"),
    (_reference("sender", "users", "Who wrote."), _reference("recipient", "users", "To whom."), TEXT, AT),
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
    (_reference("reporter", "users", "Who complained."), USER, _text("reason", "What they said."), AT),
    {"reporter": "ana", "user": "deals4u", "reason": "adverts"},
)
DECISIONS = Kind(
    "decisions",
    "Moderators' verdicts, which override the model's.",
    ("user",),
    (
        USER,
        Field("verdict", Type.CHOICE, "What the moderator decided.", required=True, choices=DECIDED_VERDICTS),
        _text("moderator", "Who decided."),
        _text("note", "Why."),
        EXPIRES,
        AT,
    ),
    {"user": "deals4u", "verdict": "spam", "moderator": "mod"},
)
TERMS = Kind("terms", "Tags and event kinds, numbered so that records hold integers.", ("id",), (ID,), {})

KINDS = {
    kind.name: kind
    for kind in (
        *(USERS, ITEMS, COMMUNITIES, RATINGS, EVENTS, TAGS, EDGES, MEMBERSHIPS),
        *(MESSAGES, COMMENTS, QUESTIONS, ANSWERS, REPORTS, DECISIONS),
    )
}
"""The kinds that apps write."""
STORED_KINDS = {TERMS.name: TERMS, **KINDS}
