"""The queue of posts: the model's opinion and users' reports, overridden by moderators' decisions."""

from dataclasses import dataclass

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import POST_KINDS, POST_VERDICTS
from app.data.posts import post_numbers
from app.data.rows import Array, Rows, concatenate, last_of_each
from app.data.sets import distinct
from app.data.tables import LinkTable
from app.data.values import format_time
from app.data.world import UNCOUNTED, World
from app.errors import NotFound
from app.lists.request import CursorState
from app.models.base import Reason
from app.models.spam.auto import AutoDetector
from app.models.spam.posts import READ_CHARACTERS, as_posts, entities_of, known_times, texts_of
from app.models.spam.reports import report_reasons, weigh_reports, with_reports
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN, VERDICTS, decided_verdicts, unjudged
from app.serving.verdicts import TOO_LITTLE, Decision, decision_reason, ranked_page, rounded

_DECIDED = np.array([VERDICTS.index(name) for name in POST_VERDICTS], np.int8)


@dataclass(frozen=True)
class PostVerdict:
    kind: str
    post: str
    author: str | None
    text: str
    verdict: str
    probability: float
    reasons: list[Reason]
    reports: int
    pending: bool
    decision: Decision | None


def post_queue(
    world: World,
    model: AutoDetector,
    now: float,
    pending: bool | None,
    kind: str | None,
    count: int,
    cursor: CursorState,
) -> tuple[list[PostVerdict], CursorState | None]:
    """A page, the most likely offence first. With `pending` left out: whatever is flagged, removed or reported."""
    records = [_current(world.post_reports)] + ([] if pending else [_current(world.post_decisions)])
    named = concatenate([Rows(kind=rows.kind, post=rows.post) for rows in records])
    named = named[last_of_each(named.kind, named.post)]
    named = named.replace(n=post_numbers(world, named), **vars(unjudged(len(named))))
    posts = concatenate([named, flagged_posts(world, model, now)])
    rows = _assess(world, posts[last_of_each(_keys(posts))], now)
    wanted = (rows.verdict >= SUSPECT) | (rows.reports > 0)
    if pending is not None:
        wanted = wanted & rows.pending if pending else ~rows.pending
    rows = rows[wanted if kind is None else wanted & (rows.kind == POST_KINDS.index(kind))]
    order, further = ranked_page(_keys(rows), rows.probability, count, cursor)
    return _explained(world, model, rows[order]), further


def verdict_on_post(world: World, model: AutoDetector, kind: str, name: str, now: float) -> PostVerdict:
    """Any post, however old. One that Kith knows only from a report or a decision has no text."""
    code = POST_KINDS.index(kind)
    number, term = entities_of(world, code).number(name), world.terms.number(name)
    post = Rows(kind=np.array([code]), post=np.array([term]), n=np.array([number]), **vars(unjudged(1)))
    rows = _assess(world, post, now)
    if number == NOBODY and not rows.reports[0] and rows.decided[0] == UNKNOWN:
        raise NotFound(f"No {kind} has this id.")
    return _explained(world, model, rows)[0]


def flagged_posts(world: World, model: AutoDetector, now: float) -> Rows:
    """`kind`, `n`, `post` (the term or NOBODY), `verdict` and `probability`. A banned account's posts are left out."""
    posts = model.flagged_posts(world, now)
    posts = posts[decided_verdicts(world, posts.author, now) != SPAM]
    terms = np.full(len(posts), NOBODY, np.int32)
    for kind in distinct(posts.kind).tolist():
        own = posts.kind == kind
        terms[own] = world.terms.numbers(entities_of(world, kind).names(posts.n[own]))
    return Rows(kind=posts.kind, post=terms, n=posts.n, verdict=posts.verdict, probability=posts.probability)


def undecided_verdicts(world: World, model: AutoDetector, posts: Rows, now: float) -> list[PostVerdict]:
    """For those of these `flagged_posts` that no moderator has decided."""
    rows = _assess(world, posts, now)
    return _explained(world, model, rows[rows.decided == UNKNOWN])


def _current(table: LinkTable) -> Rows:
    """All of `post_reports` or `post_decisions`."""
    return table.by("post", distinct(table.rows.post, table.recent.post)).rows if table.version else table.rows


def _about(table: LinkTable, posts: Rows) -> tuple[Rows, Array]:
    """The reports or decisions on these posts, and each one's position in `posts`."""
    found = table.by("post", posts.post)
    same_kind = found.rows.kind == posts.kind[found.owners]
    return found.rows[same_kind], found.owners[same_kind]


def _keys(posts: Rows) -> Array:
    """One number for each post, which fits a cursor. A post that Kith does not hold goes by its term."""
    number = np.where(posts.n == NOBODY, 2 * posts.post + 1, 2 * posts.n)
    return (number * len(POST_KINDS) + posts.kind).astype(np.int32)


def _assess(world: World, posts: Rows, now: float) -> Rows:
    """A cleared post that is reported again stays `ok`, and returns to the queue. A removed one does not return."""
    decisions, positions = _about(world.post_decisions, posts)
    decided, closed_until = np.full(len(posts), UNKNOWN, np.int8), np.full(len(posts), -np.inf)
    decided[positions] = _DECIDED[decisions.verdict]
    closed_until[positions] = np.where(decided[positions] == OK, np.maximum(decisions.at, 0), np.inf)
    filed, subjects = _about(world.post_reports, posts)
    is_open = known_times(filed.at, now) > closed_until[subjects]
    is_open &= world.flags[filed.reporter] & UNCOUNTED == 0
    reports = weigh_reports(world, filed.reporter[is_open], subjects[is_open], len(posts))
    judged = with_reports(posts.replace(probability=posts.probability * (decided == UNKNOWN)), reports)
    return posts.replace(
        verdict=np.where(decided == UNKNOWN, judged.verdict, decided),
        probability=np.where(decided >= SPAM, 1, judged.probability),
        decided=decided,
        reports=reports.count,
        weight=reports.weight,
        pending=(decided == UNKNOWN) | (reports.count > 0),
    )


def _explained(world: World, model: AutoDetector, rows: Rows) -> list[PostVerdict]:
    """Each text is judged afresh, since a reported post may be older than those that the model has judged."""
    found, positions = _about(world.post_decisions, rows)
    signed = (world.post_decisions.texts(column, found) for column in ("moderator", "note"))
    decisions = {
        position: Decision(POST_VERDICTS[verdict], moderator, note, format_time(at), None)
        for position, verdict, at, moderator, note in zip(
            positions.tolist(), found.verdict.tolist(), found.at.tolist(), *signed, strict=True
        )
    }
    verdicts = []
    for k, kind in enumerate(rows.kind.tolist()):
        name, author, text = _read(world, kind, int(rows.n[k]), int(rows.post[k]))
        opinions = [] if k in decisions else model.judge_post(world, text, kind)
        reasons = [decision_reason(decisions[k])] if k in decisions else []
        reasons += [each.reason for each in opinions if each.reason] + report_reasons(rows.reports[k], rows.weight[k])
        verdict = max([rows.verdict[k], *(each.verdict for each in opinions)])
        verdicts.append(
            PostVerdict(
                kind=POST_KINDS[kind],
                post=name,
                author=author,
                text=text[:READ_CHARACTERS],
                verdict=VERDICTS[verdict],
                probability=rounded(max([rows.probability[k], *(each.probability for each in opinions)])),
                reasons=reasons
                or [TOO_LITTLE if verdict == UNKNOWN else Reason("no_signs", "is worded like cleared posts", [])],
                reports=int(rows.reports[k]),
                pending=bool(rows.pending[k]),
                decision=decisions.get(k),
            )
        )
    return verdicts


def _read(world: World, kind: int, number: int, term: int) -> tuple[str, str | None, str]:
    """A post's id, author and whole text."""
    if number == NOBODY:
        return world.terms.names([term])[0], None, ""
    table = entities_of(world, kind)
    post = as_posts(kind, table.rows[number : number + 1], 0)
    author = None if post.author[0] == NOBODY else world.users.names(post.author)[0]
    return table.names([number])[0], author, texts_of(world, post, characters=None)[0]
