"""Accounts' features from what they wrote. Two of them are the scores of text classifiers, out of fold for examples."""

from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.spam.calibration import MIN_TO_LEARN, Calibration, calibrate
from app.models.spam.examples import Examples
from app.models.spam.features import Features, post_features
from app.models.spam.known_words import KnownWords
from app.models.spam.posts import READ_CHARACTERS, batches, post_counts, posts_of
from app.models.spam.profiles import ProfileClassifier, profile_texts, with_profile
from app.models.spam.text_classifier import TextClassifier, fit_text_classifier
from app.models.spam.text_detector import TextDetector
from app.models.spam.verdict import SPAM

WORDING, PROFILE_LIKENESS = "likeness of its wording to spam", "likeness of its profile to spammers'"
SELF_TRAINED = 2_000  # undecided accounts, at most


class TextFeatures(NamedTuple):
    features: Features
    detector: TextDetector | None
    unfamiliar: Array  # (users,) it wrote in words that the examples do not have
    shifted: bool
    """So many did that they are another population, of which the decisions say nothing."""


def text_features(world: World, examples: Examples) -> TextFeatures:
    """From the kinds of post that the examples cover."""
    kinds, features = examples.post_kinds, {}
    writers = np.flatnonzero(post_counts(world, world.users.rows.n)[list(kinds)].any(axis=0))
    pool = examples.undecided[np.isin(examples.undecided, writers)][:SELF_TRAINED]
    texts, unlabelled = (_joined(*posts_of(world, users, kinds), len(users)) for users in (examples.users, pool))
    fit, words = _fit(texts, examples, unlabelled), KnownWords.fit(texts, [text for text in unlabelled if text])
    unfamiliar = np.zeros(len(world.users), bool)
    for batch in batches(writers):
        posts, own = posts_of(world, batch, kinds)
        columns = post_features(posts, own, len(batch))
        if fit is not None:
            joined = _joined(posts, own, len(batch))
            wrote = columns["texts written"] > 0
            columns[WORDING] = np.where(wrote, fit[0].score(joined), np.nan)
            unfamiliar[batch] = wrote & ~words.familiar(joined)
        for name, column in columns.items():
            if name not in features:
                features[name] = np.full(len(world.users), np.nan if column.dtype.kind == "f" else 0, np.float32)
            features[name][batch] = column
    detector = None
    if fit is not None:
        classifier, features[WORDING][examples.users] = fit
        if calibration := _calibrate(features[WORDING], examples):
            detector = TextDetector(classifier, calibration, words, SPAM, kinds, int(examples.spam.sum()))
    return TextFeatures(features, detector, unfamiliar, words.shifted)


def profile_features(world: World, examples: Examples) -> tuple[Features, ProfileClassifier | None]:
    fit = _fit(profile_texts(world, examples.users), examples, [])
    if fit is None:
        return {}, None
    (classifier, held_out), scores = fit, np.full(len(world.users), np.nan, np.float32)
    for batch in batches(with_profile(world, world.users.rows.n)):
        scores[batch] = classifier.score(profile_texts(world, batch))
    scores[examples.users] = held_out
    calibration = _calibrate(scores, examples)
    return {PROFILE_LIKENESS: scores}, None if calibration is None else ProfileClassifier(classifier, calibration)


def _fit(texts: list[str], examples: Examples, unlabelled: list[str]) -> tuple[TextClassifier, Array] | None:
    """From one text for each example. Its out-of-fold score is NaN if that is empty. None if too few are not."""
    wrote = np.flatnonzero([bool(text) for text in texts])
    spam, held_out = examples.spam[wrote], np.full(len(texts), np.nan)
    if min(spam.sum(), (~spam).sum()) < MIN_TO_LEARN:
        return None
    labelled, unlabelled = [texts[k] for k in wrote], [text for text in unlabelled if text]
    classifier, held_out[wrote] = fit_text_classifier(labelled, spam, examples.folds[wrote], unlabelled)
    return classifier, held_out


def _calibrate(scores: Array, examples: Examples) -> Calibration | None:
    known, others = scores[examples.users], scores[examples.undecided]
    scored = ~np.isnan(known)
    return calibrate(known[scored], examples.spam[scored], others[~np.isnan(others)], presumed=examples.presumed)


def _joined(posts: Rows, texts: list[str], size: int) -> list[str]:
    """What each of `size` accounts wrote last, as one text."""
    starts = np.searchsorted(posts.owner, np.arange(size + 1)).tolist()
    return [" ".join(dict.fromkeys(texts[starts[k] : starts[k + 1]]))[:READ_CHARACTERS] for k in range(size)]
