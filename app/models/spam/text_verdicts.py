"""The evidence on a text: the blocklist, decisions on waves, and detectors of wording. The most severe holds."""

from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.blocklist import Blocklist
from app.models.spam.post_classifier import judge_wording
from app.models.spam.posts import MESSAGE, READ_CHARACTERS, batches, texts_of
from app.models.spam.text_detector import TextDetector
from app.models.spam.verdict import MAX_SUSPECT_PROBABILITY, OK, SPAM, SUSPECT, UNKNOWN, VERDICTS
from app.models.spam.window import NOT_YET


class Opinion(NamedTuple):
    """What one kind of evidence says of a text."""

    verdict: int
    probability: float
    reason: Reason | None = None

    @property
    def is_spam_wording(self) -> bool:
        return self.verdict == SPAM and self.reason is not None and self.reason.code == "wording"


def rule_probability(verdicts: Array | int) -> Array:
    """For a verdict that follows from a moderator's own rule."""
    return np.select([np.greater_equal(verdicts, SPAM), np.equal(verdicts, SUSPECT)], [1, MAX_SUSPECT_PROBABILITY], 0)


def text_opinions(
    text: str, kind: int, known: int, blocklist: Blocklist, detectors: tuple[TextDetector, ...]
) -> list[Opinion]:
    """`known` is the verdict of the decided wave that the text belongs to. A cleared wave's wording is not judged."""
    opinions = []
    if blocklist and (match := blocklist.find(text)):
        opinions.append(Opinion(match.verdict, float(rule_probability(match.verdict)), match.reason))
    if known != UNKNOWN:
        reason = Reason("known_wave", f"has the text or the link of a wave that was decided `{VERDICTS[known]}`", [])
        opinions.append(Opinion(known, float(rule_probability(known)), reason))
    if detectors and text and known != OK:
        opinions.append(_wording(text, kind, detectors))
    return opinions


def judge_window(world: World, posts: Rows, blocklist: Blocklist, detectors: tuple[TextDetector, ...]) -> Rows:
    """The public posts of a window that are `suspect` or worse, with their `verdict` and `probability`.

    It fills in the window's columns for those posts that have not been judged yet, so each is read once.
    """
    public = posts.counted & (posts.kind < MESSAGE)
    for batch in batches(np.flatnonzero(public & (posts.wording == NOT_YET))) if detectors else ():
        judged = judge_wording(detectors, texts_of(world, posts[batch]), posts.kind[batch])
        posts.probability[batch], posts.wording[batch] = judged.probability, judged.verdict
    for batch in batches(np.flatnonzero(public & (posts.listed_at != blocklist.version))) if blocklist else ():
        matches = map(blocklist.find, texts_of(world, posts[batch], characters=None))
        posts.listed[batch] = [match.verdict if match else UNKNOWN for match in matches]
        posts.listed_at[batch] = blocklist.version
    by_rule = np.maximum(posts.known, posts.listed if blocklist else UNKNOWN)
    verdict = np.maximum(by_rule, np.where(posts.known == OK, UNKNOWN, posts.wording))
    flagged = np.flatnonzero(public & (verdict >= SUSPECT))
    probability = np.maximum(rule_probability(by_rule[flagged]), posts.probability[flagged])
    return posts[flagged].replace(verdict=verdict[flagged], probability=probability)


def _wording(text: str, kind: int, detectors: tuple[TextDetector, ...]) -> Opinion:
    """A long text is as bad as its worst stretch, so that padding hides nothing."""
    stretches = [text[first : first + READ_CHARACTERS] for first in range(0, len(text), READ_CHARACTERS)]
    judged = judge_wording(detectors, stretches, np.full(len(stretches), kind))
    worst = int(np.lexsort((judged.probability, judged.verdict))[-1])
    verdict, detector, reason = int(judged.verdict[worst]), detectors[judged.detector[worst]], None
    if verdict >= SUSPECT:
        offence = VERDICTS[detector.offence]
        reason = Reason("wording", f"is worded like {offence}, going by {counted(detector.examples, 'example')}", [])
    elif not judged.familiar[worst]:
        reason = Reason("unfamiliar", "its words are unlike those that moderators have decided on", [])
    return Opinion(verdict, float(judged.probability[worst]), reason)
