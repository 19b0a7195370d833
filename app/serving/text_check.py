"""The verdict on a text before it is posted."""

from dataclasses import dataclass

import numpy as np

from app.data.fields import NOBODY
from app.data.world import World
from app.models.base import Reason
from app.models.spam.auto import AutoDetector
from app.models.spam.posts import KINDS
from app.models.spam.text_verdicts import Opinion
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN, VERDICTS, decided_verdicts
from app.serving.verdicts import TOO_LITTLE, has_relapsed, rounded


@dataclass(frozen=True)
class TextVerdict:
    verdict: str
    probability: float
    reasons: list[Reason]


def check_text(
    world: World, model: AutoDetector, author: str | None, text: str, kind: str | None, now: float
) -> TextVerdict:
    """The most severe of the verdicts on the text and on its author."""
    user = NOBODY if author is None else world.users.existing(author)
    opinions = model.judge_draft(world, user, text, KINDS.index(kind) if kind else -1, now)
    if user != NOBODY:
        opinions = _with_author(world, model, user, opinions, now)
    verdict = max((opinion.verdict for opinion in opinions), default=UNKNOWN)
    probability = max((opinion.probability for opinion in opinions), default=0)
    plain = TOO_LITTLE if verdict == UNKNOWN else Reason("no_signs", "nothing in it or its author points to spam", [])
    reasons = [opinion.reason for opinion in opinions if opinion.reason]
    return TextVerdict(VERDICTS[verdict], rounded(probability), reasons or [plain])


def _with_author(world: World, model: AutoDetector, user: int, opinions: list[Opinion], now: float) -> list[Opinion]:
    """A cleared author's wording is `suspect` at most. No author makes an unfamiliar text `ok`."""
    users = np.array([user])
    decided, judged = decided_verdicts(world, users, now)[0], model.judge(world, users, now, recent=True)
    verdict, probability = int(judged.verdict[0]), float(judged.probability[0])
    if decided == SPAM:
        return [*opinions, Opinion(SPAM, 1, Reason("author", "its author is decided by a moderator to be spam", []))]
    if decided == OK:
        opinions = [each._replace(verdict=SUSPECT) if each.is_spam_wording else each for each in opinions]
        relapsed = has_relapsed(world, users, judged)[0]
        verdict, probability = (SUSPECT, probability) if relapsed else (OK, 0)
    if verdict >= SUSPECT:
        reason = Reason("author", f"its author is judged {VERDICTS[verdict]}", [])
        return [*opinions, Opinion(verdict, probability, reason)]
    unfamiliar = any(each.reason and each.reason.code == "unfamiliar" for each in opinions)
    return opinions if unfamiliar else [*opinions, Opinion(verdict, probability)]
