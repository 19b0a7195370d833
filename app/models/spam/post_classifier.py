"""Detectors of spam and of abuse in posts, learned from moderators' decisions on posts."""

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import POST_KINDS, POST_VERDICTS
from app.data.posts import post_numbers
from app.data.rows import Array, Rows, concatenate
from app.data.world import World
from app.models.arrays import pair_keys
from app.models.spam.calibration import MIN_TO_LEARN, POST_POLICY, calibrate, draw_folds
from app.models.spam.known_words import KnownWords
from app.models.spam.posts import MESSAGE, as_posts, read, table_of
from app.models.spam.text_classifier import fit_text_classifier
from app.models.spam.text_detector import TextDetector
from app.models.spam.verdict import ABUSE, OK, SPAM, SUSPECT, VERDICTS

MAX_EXAMPLES = 10_000  # the latest of each verdict, which keeps a fit to a few seconds
SAMPLED_UNDECIDED = 2_000  # to estimate how common the offence is
MIN_OF_KIND = 5  # cleared posts of one kind, for the detector to cover that kind


def fit_post_detectors(world: World, latest: Rows, seed: int) -> tuple[TextDetector, ...]:
    """One for each offence of which enough posts are decided. `latest` holds the window's posts."""
    decided = _decided_posts(world)
    if np.count_nonzero(decided.verdict != OK) < MIN_TO_LEARN:
        return ()
    examples = {verdict: _distinct(world, decided[decided.verdict == verdict]) for verdict in (OK, SPAM, ABUSE)}
    is_decided = np.isin(pair_keys(latest.kind, latest.n), pair_keys(decided.kind, decided.n))
    is_undecided = (latest.kind < MESSAGE) & ~is_decided
    sample = np.random.default_rng(seed).permutation(np.flatnonzero(is_undecided))[:SAMPLED_UNDECIDED]
    detectors = (
        _fit(offence, examples[offence], examples[OK], _distinct(world, latest[sample]), seed)
        for offence in (SPAM, ABUSE)
    )
    return tuple(detector for detector in detectors if detector is not None)


def judge_wording(detectors: tuple[TextDetector, ...], texts: list[str], kinds: Array) -> Rows:
    """The most severe verdict, with the position of the `detector` that gave it. `ok` takes all of them."""
    parts = [detector.judge(texts, kinds) for detector in detectors]
    verdicts, probabilities = np.array([part.verdict for part in parts]), np.array([part.probability for part in parts])
    worst = verdicts.max(axis=0)
    return Rows(
        verdict=np.where(worst >= SUSPECT, worst, verdicts.min(axis=0)),
        probability=probabilities.max(axis=0),
        detector=(verdicts + probabilities / 2).argmax(axis=0),
        familiar=np.all([part.familiar for part in parts], axis=0),
    )


def _decided_posts(world: World) -> Rows:
    """The snapshot's existing posts that are decided, with the `verdict`, latest decision first."""
    decisions = world.post_decisions.rows
    numbers, parts = post_numbers(world, decisions), []
    verdicts = np.array([VERDICTS.index(name) for name in POST_VERDICTS], np.int8)[decisions.verdict]
    for kind in range(len(POST_KINDS)):
        own = (decisions.kind == kind) & (numbers != NOBODY)
        posts = as_posts(kind, table_of(world, kind).rows[numbers[own]], world.now)
        parts.append(posts.replace(verdict=verdicts[own], decided_at=decisions.at[own]))
    decided = concatenate(parts)
    return decided[np.argsort(-decided.decided_at, kind="stable")]


def _distinct(world: World, posts: Rows) -> dict[str, int]:
    """Each text once, with its kind: copies in different folds would make the detector look better than it is."""
    posts, texts = read(world, posts[: 5 * MAX_EXAMPLES])
    return dict(list(dict(zip(texts, posts.kind.tolist(), strict=True)).items())[:MAX_EXAMPLES])


def _fit(
    offence: int, offending: dict[str, int], cleared: dict[str, int], undecided: dict[str, int], seed: int
) -> TextDetector | None:
    presumed = len(cleared) < MIN_TO_LEARN
    if presumed:  # Most posts are fine, so undecided ones stand in for cleared ones.
        cleared = cleared | dict(list(undecided.items())[: min(5 * len(offending), len(undecided) // 2)])
    cleared = {text: kind for text, kind in cleared.items() if text not in offending}
    if min(len(offending), len(cleared)) < MIN_TO_LEARN:
        return None
    texts = [*offending, *cleared]
    positive = np.arange(len(texts)) < len(offending)
    classifier, held_out = fit_text_classifier(texts, positive, draw_folds(positive, seed), [])
    others = [text for text in undecided if text not in cleared]
    calibration = calibrate(held_out, positive, classifier.score(others), presumed=presumed, policy=POST_POLICY)
    if calibration is None:
        return None
    kinds = np.flatnonzero(np.bincount(list(cleared.values())) >= MIN_OF_KIND)
    return TextDetector(
        classifier, calibration, KnownWords.fit(texts, others), offence, tuple(kinds.tolist()), len(offending)
    )
