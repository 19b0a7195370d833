"""The default spam model: the most severe of what replies, moderators' decisions, live rules and reports say.

Each kind of evidence sees another kind of abuse, so none can clear an account that another accuses. Only the first two
can say `spam`, and only at a refresh. The last two are read from the current world.
"""

import threading
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array, Rows, concatenate
from app.data.sets import difference, distinct
from app.data.world import ERASED, World
from app.models.arrays import fitted
from app.models.base import Reason, Training
from app.models.spam.account_classifier import AccountClassifier, fit_account_classifier
from app.models.spam.blocklist import Blocklist
from app.models.spam.contacts import all_contacts
from app.models.spam.live import LiveEvidence, SnapshotEvidence, snapshot_evidence
from app.models.spam.minhash import SHORT_LETTERS, sketch
from app.models.spam.post_classifier import fit_post_detectors
from app.models.spam.posts import COMMENT, PROFILE, READ_CHARACTERS, batches, posts_of
from app.models.spam.profiles import ProfileRules, spammers_by_value
from app.models.spam.rate_rules import COPIES, STRANGERS, copies_of_last, flood_threshold
from app.models.spam.reply_mixture import ReplyMixture, fit_reply_mixture
from app.models.spam.reports import open_reports, report_reasons, with_reports
from app.models.spam.safeguards import apply_safeguards
from app.models.spam.text_detector import TextDetector
from app.models.spam.text_verdicts import Opinion, judge_window, text_opinions
from app.models.spam.verdict import (
    MAX_SUSPECT_PROBABILITY,
    OK,
    SPAM,
    SUSPECT,
    UNKNOWN,
    VERDICTS,
    decided_verdicts,
    fitted_verdicts,
    flag_probability,
    most_severe,
    unjudged,
)
from app.models.spam.wave_index import WaveIndex
from app.models.spam.window import sketched

KNOWN_TEXT_PROBABILITY = 0.8
_live: WeakKeyDictionary[World, dict[SnapshotEvidence, LiveEvidence]] = WeakKeyDictionary()
"""Kept apart from the models, which are values that are saved and sent to other machines."""
_creating = threading.Lock()


@dataclass(frozen=True, eq=False)
class AutoDetector:
    users: Rows
    """By user number: the refresh's `verdict` and `probability`, and whether a `spam` was `held` at `suspect`."""
    replies: ReplyMixture
    accounts: AccountClassifier
    post_detectors: tuple[TextDetector, ...]
    evidence: SnapshotEvidence
    spam_texts: NDArray[np.int64]
    """Ascending keys of what decided spammers wrote and no cleared account did."""
    warning: str | None = None
    """For /v1/models."""

    @property
    def accused(self) -> NDArray[np.int32]:
        """The users whom the model calls `spam`."""
        return np.flatnonzero(self.users.verdict == SPAM).astype(np.int32)

    def live(self, world: World) -> LiveEvidence:
        with _creating:
            of_world = _live.setdefault(world, {})
            if self.evidence not in of_world:
                of_world[self.evidence] = LiveEvidence(world, self.evidence)
            return of_world[self.evidence]

    def warm_up(self, world: World) -> None:
        self.live(world)
        for detector in self._draft_detectors:  # The first text imports scikit-learn.
            detector.classifier.score(["Ça va?"])

    def flagged(self, world: World) -> dict[int, tuple[str, str]]:
        """The verdict, and one line of why, for each user whom the model calls `spam` or `suspect`."""
        return self.explained(world, self.suspects(world, world.now), world.now)

    def suspects(self, world: World, now: float) -> Rows:
        """Each `user` whom the model calls `spam` or `suspect`, ascending, with that `verdict`."""
        reported = (world.reports.rows.user, world.reports.recent.user)
        users = distinct(self.candidates(world, now), *reported)
        users = users[world.users.rows.present[users]]
        verdicts = self.judge(world, users, now, recent=True).verdict  # by the findings that named the candidates
        return Rows(user=users, verdict=verdicts)[verdicts >= SUSPECT]

    def explained(self, world: World, suspects: Rows, now: float) -> dict[int, tuple[str, str]]:
        """For users who have just been judged."""
        lines = (
            "; ".join(reason.text for reason in own) for own in self.reasons(world, suspects.user, now, recent=True)
        )
        verdicts = (VERDICTS[code] for code in suspects.verdict.tolist())
        return dict(zip(suspects.user.tolist(), zip(verdicts, lines, strict=True), strict=True))

    def judge(self, world: World, users: Array, now: float, *, recent: bool = False) -> Rows:
        """With `recent`, the live rules' findings may be a second old."""
        flagged = self.live(world).findings(world, now, recent=recent).users
        by_rules, since = unjudged(len(users)), np.zeros(len(users))
        _, own, theirs = np.intersect1d(users, flagged.user, assume_unique=True, return_indices=True)
        by_rules.verdict[own], by_rules.probability[own] = SUSPECT, flagged.probability[theirs]
        since[own] = flagged.since[theirs]
        judged = most_severe(fitted_verdicts(self.users, users), by_rules)
        return with_reports(judged, open_reports(world, users, now)).replace(since=since)

    def candidates(self, world: World, now: float) -> Array:
        flagged = self.live(world).findings(world, now).users.user
        return np.concatenate([np.flatnonzero(self.users.verdict >= SUSPECT), flagged])

    def reasons(self, world: World, users: Array, now: float, *, recent: bool = False) -> list[list[Reason]]:
        flags, reports = self.live(world).findings(world, now, recent=recent).flags, open_reports(world, users, now)
        held = Reason("held", "held at `suspect`, because the refresh would have condemned implausibly many", [])
        is_held = fitted(self.users.held, users)
        return [
            self.replies.reasons(user)
            + self.accounts.reasons(user)
            + ([held] if is_held[k] else [])
            + [flag.reason for flag in flags.get(user, ())]
            + report_reasons(reports.count[k], reports.weight[k])
            for k, user in enumerate(users.tolist())
        ]

    def flagged_posts(self, world: World, now: float) -> Rows:
        """The latest public posts that are `suspect` or worse, whatever moderators have decided."""
        live = self.live(world)
        return judge_window(world, live.posts(world, now), live.blocklist(world), self.post_detectors)

    def judge_post(self, world: World, text: str, kind: int) -> list[Opinion]:
        """The evidence on a stored post."""
        live = self.live(world)
        known = int(live.decided_waves(world).judge(sketch([text[:READ_CHARACTERS]]))[0])
        return text_opinions(text, kind, known, live.blocklist(world), self.post_detectors)

    def judge_draft(self, world: World, author: int, text: str, kind: int, now: float) -> list[Opinion]:
        """The evidence on a text that is not yet posted. `author` may be NOBODY, and `kind` -1."""
        live, text = self.live(world), text.strip()
        columns = {"kind": COMMENT, "n": NOBODY, "text_row": NOBODY, "author": author, "target": NOBODY, "at": now}
        draft = sketched(Rows(**{name: np.array([value]) for name, value in columns.items()}), [text[:READ_CHARACTERS]])
        known = int(live.decided_waves(world).judge(draft)[0])
        opinions = text_opinions(text, kind, known, live.blocklist(world), self._draft_detectors)
        if known == UNKNOWN and live.findings(world, now, recent=True).open_waves.judge(draft)[0] == SUSPECT:
            reason = Reason("wave", "has the text or the link of a wave that waits for a decision", [])
            opinions.append(Opinion(SUSPECT, MAX_SUSPECT_PROBABILITY, reason))
        keys = _text_keys(draft)
        if known != OK and len(keys) and self._is_spam_text(keys[0]):
            reason = Reason("known_text", "an account that moderators decided was spam wrote the same text", [])
            opinions.append(Opinion(SUSPECT, KNOWN_TEXT_PROBABILITY, reason))
        if author != NOBODY:
            posts = live.posts(world, now)
            own = np.flatnonzero((posts.author == author) & posts.counted & (posts.kind != PROFILE))
            if len(own) >= COPIES - 1 and (copies := copies_of_last(world, concatenate([posts[own], draft]))):
                reason = Reason("repeats", f"the author would have posted this {copies:,} times", [])
                opinions.append(Opinion(SUSPECT, flag_probability(copies / COPIES), reason))
        return opinions

    def _is_spam_text(self, key: int) -> bool:
        return bool(np.searchsorted(self.spam_texts, key, "right") > np.searchsorted(self.spam_texts, key, "left"))

    @property
    def _draft_detectors(self) -> tuple[TextDetector, ...]:
        """What decided spammers wrote stands in for decisions on posts, until there are enough of those to act on."""
        acts = any(each.offence == SPAM and each.calibration.spam_from is not None for each in self.post_detectors)
        return self.post_detectors if acts or self.accounts.text is None else (*self.post_detectors, self.accounts.text)


def fit_auto(world: World, training: Training) -> AutoDetector:
    everyone, contacts = np.arange(len(world.users)), all_contacts(world)
    decided = decided_verdicts(world, everyone, world.now)
    decided[world.flags[everyone] & ERASED > 0] = UNKNOWN
    latest = min(float(world.messages.rows.at.max(initial=-np.inf)), world.now)
    replies = fit_reply_mixture(contacts, decided, latest, training.seed)
    accounts = fit_account_classifier(world, contacts, decided, training.seed)
    users, warning = apply_safeguards(world, replies, accounts, decided)
    rules = ProfileRules(spammers_by_value(world, decided), accounts.profile)
    evidence = snapshot_evidence(world, contacts, flood_threshold(contacts) if replies.silent else STRANGERS, rules)
    detectors = fit_post_detectors(world, evidence.posts, training.seed)
    # The window is judged here, once, so that the API's processes have only later posts to judge.
    evidence.posts.known[:], evidence.posts.known_at[:] = WaveIndex.of_decisions(world).judge(evidence.posts), 0
    judge_window(world, evidence.posts, Blocklist(world), detectors)
    return AutoDetector(users, replies, accounts, detectors, evidence, _spam_texts(world, decided), warning)


def without_fitting(world: World, earlier: AutoDetector | None) -> AutoDetector:
    """The rules on this world's snapshot, with what an `earlier` model learned, if there is one."""
    contacts = all_contacts(world)
    if earlier is not None:
        old = earlier.evidence
        return replace(earlier, evidence=snapshot_evidence(world, contacts, old.flood_threshold, old.profile_rules))
    evidence = snapshot_evidence(world, contacts, STRANGERS, ProfileRules())
    nobody = unjudged(0).replace(held=np.empty(0, bool))
    return AutoDetector(nobody, ReplyMixture(nobody), AccountClassifier(nobody), (), evidence, np.empty(0, np.int64))


def _spam_texts(world: World, decided: Array) -> NDArray[np.int64]:
    def written(verdict: int) -> Array:
        keys = (_text_keys(sketch(posts_of(world, batch)[1])) for batch in batches(np.flatnonzero(decided == verdict)))
        return np.concatenate([np.empty(0, np.int64), *keys])

    spam = written(SPAM)
    return difference(spam, written(OK)) if len(spam) else spam


def _text_keys(sketches: Rows) -> Array:
    """One number for each text that is long or has a link. It is the same for exact copies, disguised or not."""
    sketches = sketches[(sketches.letters >= SHORT_LETTERS) | (sketches.links[:, 0] != 0)]
    return np.bitwise_xor.reduce(sketches.signature.view(np.int64), axis=1) ^ sketches.links[:, 0]
