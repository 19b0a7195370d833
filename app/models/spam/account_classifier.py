"""Spammers found by their likeness to those that moderators decided on: in behaviour, neighbours and wording."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.calibration import MIN_TO_LEARN, Calibration, calibrate, draw_folds
from app.models.spam.ensemble import score_accounts
from app.models.spam.features import (
    ACTIVITIES,
    Features,
    item_features,
    post_features,
    rating_features,
    social_features,
)
from app.models.spam.posts import READ_CHARACTERS, batches, post_counts, posts_of
from app.models.spam.propagation import item_links, propagate
from app.models.spam.text_classifier import TextClassifier, fit_text_classifier
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN, unjudged

MOST_EXAMPLES = 2_500  # of each class
MOST_GUESSED = 2_000  # undecided accounts whose texts are used for self-training
LEAST_ALIKE = 5
SHORT_TEXT = 20  # characters. One unlucky word must not make `spam`.
WORDING, WORDING_EMPHASIS = "likeness of its wording to spam", 5.0


@dataclass(frozen=True, eq=False)
class TextJudge:
    wording: TextClassifier
    calibration: Calibration

    def judge(self, text: str) -> Rows:
        """A long text is as bad as its worst stretch, so that padding hides nothing."""
        stretches = [text[first : first + READ_CHARACTERS] for first in range(0, len(text), READ_CHARACTERS)]
        judged = self.calibration.judge(self.wording.score(stretches).max(keepdims=True))
        return judged.replace(verdict=np.minimum(judged.verdict, SPAM if len(text) >= SHORT_TEXT else SUSPECT))


@dataclass(frozen=True, eq=False)
class AccountClassifier:
    users: Rows
    """By user number: `verdict`, `probability`, the two `top_features` against it and its `values` of them."""
    text: TextJudge | None = None
    features: tuple[str, ...] = ()
    usual: tuple[float, ...] = ()
    """Each feature's median among the accounts that are not spam."""
    spammers: int = 0

    def reasons(self, user: int) -> list[Reason]:
        if not 0 <= user < len(self.users) or self.users.verdict[user] < SUSPECT:
            return []
        alike = f"resembles the {counted(self.spammers, 'account')} that moderators decided were spam"
        reasons = [Reason("resemblance", alike, [])]
        for pull, value in zip(self.users.top_features[user], self.users.values[user], strict=True):
            name, pair = self.features[pull], np.array([value, self.usual[pull]], float)
            own, usual = (f"{each:.0%}" for each in expit(pair)) if name == WORDING else map(_plain, pair)
            if own != usual:
                code = "wording" if name == WORDING else "behaviour"
                reasons.append(Reason(code, f"{name}: {own}, where {usual} is usual", []))
        return reasons


@dataclass(frozen=True, eq=False)
class _Examples:
    users: Array
    spam: Array
    folds: Array
    undecided: Array
    presumed: bool
    """Moderators have cleared too few, and random accounts stand in for the honest ones."""


def fit_account_classifier(world: World, contacts: Rows, decided: Array, seed: int) -> AccountClassifier:
    """`decided` holds the moderators' verdict on each user."""
    if np.count_nonzero(decided == SPAM) < MIN_TO_LEARN:
        return AccountClassifier(unjudged(0))
    rng, links = np.random.default_rng(seed), item_links(world)
    features = item_features(links) | rating_features(world) | social_features(world, contacts)
    writes = post_counts(world, world.users.rows.n) > 0
    examples = _choose_examples(decided, (_activities(features).any(axis=1) | writes) & world.users.rows.present, rng)
    if examples is None:
        return AccountClassifier(unjudged(0))
    written, text = _text_features(world, np.flatnonzero(writes), examples)
    features |= written | propagate(links, examples.users, examples.spam, examples.folds)
    activities = _activities(features)
    features = {name: column for name, column in features.items() if _varies(column[examples.users])}
    if len(features) < 2:
        return AccountClassifier(unjudged(0))
    return _learn(features, activities, examples, text, seed)


def _learn(
    features: Features, activities: Array, examples: _Examples, text: TextJudge | None, seed: int
) -> AccountClassifier:
    table = np.stack(list(features.values()), axis=1, dtype=np.float32)
    emphasis = np.array([WORDING_EMPHASIS if name == WORDING else 1.0 for name in features])
    scores, top_features = score_accounts(table, emphasis, examples.users, examples.spam, examples.folds, seed)
    real = examples.users[~examples.spam]
    # Decisions about commenters say nothing of raters, and nobody is `spam` for what no cleared account was seen to do.
    seen, cleared = (activities[among].sum(axis=0) >= LEAST_ALIKE for among in (examples.users, real))
    foreign, unmatched = activities[:, seen].sum(axis=1) == 0, activities[:, ~cleared].any(axis=1)
    others = scores[examples.undecided[~foreign[examples.undecided]]]
    calibration = calibrate(scores[examples.users], examples.spam, others, may_accuse=not examples.presumed)
    if calibration is None:
        return AccountClassifier(unjudged(0))
    users = calibration.judge(scores)
    users.verdict[(users.verdict == SPAM) & unmatched] = SUSPECT
    users.verdict[foreign], users.probability[foreign] = UNKNOWN, 0
    users = users.replace(
        top_features=top_features, values=np.nan_to_num(np.take_along_axis(table, top_features, axis=1))
    )
    usual = np.ma.median(np.ma.masked_invalid(table[real]), axis=0).filled(0)
    return AccountClassifier(users, text, tuple(features), tuple(usual.tolist()), int(examples.spam.sum()))


def _choose_examples(decided: Array, active: Array, rng: np.random.Generator) -> _Examples | None:
    spammers, cleared, undecided = (
        rng.permutation(np.flatnonzero(active & (decided == verdict))) for verdict in (SPAM, OK, UNKNOWN)
    )
    spammers, presumed = spammers[:MOST_EXAMPLES], len(cleared) < MIN_TO_LEARN
    if presumed:
        cleared = np.append(cleared, undecided[: min(5 * len(spammers), len(undecided) // 2)])
    if min(len(spammers), len(cleared)) < MIN_TO_LEARN:
        return None
    users = np.append(spammers, cleared[:MOST_EXAMPLES])
    spam = np.arange(len(users)) < len(spammers)
    return _Examples(
        users, spam, draw_folds(spam, int(rng.integers(2**31))), undecided[~np.isin(undecided, users)], presumed
    )


def _text_features(world: World, writers: Array, examples: _Examples) -> tuple[Features, TextJudge | None]:
    texts = _accounts_texts(*posts_of(world, examples.users), len(examples.users))
    wrote = np.flatnonzero([bool(text) for text in texts])
    spam, wording, features = examples.spam[wrote], None, {}
    if min(spam.sum(), (~spam).sum()) >= MIN_TO_LEARN:
        pool = examples.undecided[np.isin(examples.undecided, writers)][:MOST_GUESSED]
        guessed = [text for text in _accounts_texts(*posts_of(world, pool), len(pool)) if text]
        folds = examples.folds[wrote]
        wording, held_out = fit_text_classifier([texts[k] for k in wrote], spam, folds, guessed)
    for batch in batches(writers):
        for name, column in _batch_features(world, batch, wording).items():
            if name not in features:
                features[name] = np.full(len(world.users), np.nan if column.dtype.kind == "f" else 0, np.float32)
            features[name][batch] = column
    if wording is None:
        return features, None
    features[WORDING][examples.users[wrote]] = held_out
    others = features[WORDING][examples.undecided]
    calibration = calibrate(held_out, spam, others[~np.isnan(others)], may_accuse=not examples.presumed)
    return features, None if calibration is None else TextJudge(wording, calibration)


def _batch_features(world: World, users: Array, wording: TextClassifier | None) -> Features:
    posts, texts = posts_of(world, users)
    features = post_features(posts, texts, len(users))
    if wording is not None:
        scores = wording.score(_accounts_texts(posts, texts, len(users)))
        features[WORDING] = np.where(features["texts written"] > 0, scores, np.nan)
    return features


def _accounts_texts(posts: Rows, texts: list[str], size: int) -> list[str]:
    """What each account wrote last, as one text."""
    starts = np.searchsorted(posts.owner, np.arange(size + 1)).tolist()
    return [" ".join(dict.fromkeys(texts[starts[k] : starts[k + 1]]))[:READ_CHARACTERS] for k in range(size)]


def _activities(features: Features) -> Array:
    """(users, kinds of activity): whether the user has any."""
    return np.column_stack([features[name] > 0 for name in ACTIVITIES if name in features])


def _plain(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10 else f"{round(number, 2):g}"


def _varies(column: Array) -> bool:
    return len(np.unique(column[~np.isnan(column)])) > 1
