"""Spammers found by their likeness to decided accounts: in behaviour, neighbours, profile and wording."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.calibration import MIN_TO_LEARN, calibrate
from app.models.spam.ensemble import score_accounts
from app.models.spam.examples import Examples, choose_examples
from app.models.spam.features import Features, attribute_features, item_features, rating_features, social_features
from app.models.spam.profiles import ProfileClassifier
from app.models.spam.propagation import item_links, neighbour_features, propagate
from app.models.spam.text_detector import TextDetector
from app.models.spam.text_features import PROFILE_LIKENESS, WORDING, TextFeatures, profile_features, text_features
from app.models.spam.track_record import track_record
from app.models.spam.verdict import SPAM, SUSPECT, UNKNOWN, unjudged

LOG_ODDS_FEATURES = {WORDING: "wording", PROFILE_LIKENESS: "profile"}
"""With their reasons' codes."""
WORDING_EMPHASIS = 5.0  # It sums up thousands of n-grams, so the regression shrinks it less than the others.
ESTABLISHED_SPAMMERS = 0.25  # Where more of the decided spammers have a track record, it speaks for nobody.


@dataclass(frozen=True, eq=False)
class AccountClassifier:
    users: Rows
    """By user number: `verdict`, `probability`, the two `top_features` against it and its `values` of them."""
    text: TextDetector | None = None
    profile: ProfileClassifier | None = None
    features: tuple[str, ...] = ()
    usual: tuple[float, ...] = ()
    """Each feature's median among the accounts that are not spam."""
    spammers: int = 0
    spam_share: float = 0.0
    """Among the examples."""
    judged: int = 0
    """How many accounts are enough like the examples to be judged."""

    def reasons(self, user: int) -> list[Reason]:
        if not 0 <= user < len(self.users) or self.users.verdict[user] < SUSPECT:
            return []
        alike = f"resembles {counted(self.spammers, 'account')} that moderators decided were spam"
        reasons = [Reason("resemblance", alike, [])]
        for feature, value in zip(self.users.top_features[user], self.users.values[user], strict=True):
            name, pair = self.features[feature], np.array([value, self.usual[feature]], float)
            own, usual = (f"{each:.0%}" for each in expit(pair)) if name in LOG_ODDS_FEATURES else map(_plain, pair)
            if own != usual:
                code = LOG_ODDS_FEATURES.get(name, "behaviour")
                reasons.append(Reason(code, f"{name}: {own}, where {usual} is usual", []))
        return reasons


def fit_account_classifier(world: World, contacts: Rows, decided: Array, seed: int) -> AccountClassifier:
    """`decided` holds the moderators' verdict on each user."""
    enough = np.count_nonzero(decided == SPAM) >= MIN_TO_LEARN
    examples = choose_examples(world, decided, seed) if enough else None
    if examples is None:
        return AccountClassifier(unjudged(0))
    links, attributes = item_links(world), attribute_features(world)
    written, (described, profile) = text_features(world, examples), profile_features(world, examples)
    features = item_features(links) | rating_features(world) | social_features(world, contacts) | attributes
    features |= written.features | described
    features |= propagate(links, examples) | neighbour_features(world, attributes, examples)
    features = {name: column for name, column in features.items() if _varies(column[examples.users])}
    examples = _narrowed(examples, written)
    learned = _learn(world, features, examples, seed) if features else AccountClassifier(unjudged(0))
    return replace(learned, text=written.detector, profile=profile)


def _narrowed(examples: Examples, written: TextFeatures) -> Examples:
    """Unfamiliar words cannot make `spam`, and a whole population that writes them is not judged."""
    alike = examples.alike & ~(written.unfamiliar & written.shifted & examples.mostly_writes)
    return replace(examples, alike=alike, matched=examples.matched & ~written.unfamiliar)


def _learn(world: World, features: Features, examples: Examples, seed: int) -> AccountClassifier:
    table = np.stack(list(features.values()), axis=1, dtype=np.float32)  # (users, features)
    emphasis = np.array([WORDING_EMPHASIS if name == WORDING else 1.0 for name in features])
    scores, top_features = score_accounts(table, emphasis, examples.users, examples.spam, examples.folds, seed)
    others = scores[examples.undecided[examples.alike[examples.undecided]]]
    calibration = calibrate(scores[examples.users], examples.spam, others, presumed=examples.presumed)
    if calibration is None:
        return AccountClassifier(unjudged(0))
    users = calibration.judge(scores)
    users.verdict[(users.verdict == SPAM) & ~examples.matched] = SUSPECT
    unlike = ~examples.alike | (~examples.like_spammers & (users.verdict >= SUSPECT))
    users.verdict[unlike], users.probability[unlike] = UNKNOWN, 0
    _favour_established(world, users.verdict, examples)
    values = np.nan_to_num(np.take_along_axis(table, top_features, axis=1))
    usual = np.ma.median(np.ma.masked_invalid(table[examples.users[~examples.spam]]), axis=0).filled(0)
    return AccountClassifier(
        users.replace(top_features=top_features, values=values),
        features=tuple(features),
        usual=tuple(usual.tolist()),
        spammers=int(examples.spam.sum()),
        spam_share=float(examples.spam.mean()),
        judged=int(examples.alike.sum()),
    )


def _favour_established(world: World, verdicts: Array, examples: Examples) -> None:
    """Lower by one step the verdict on each account with a track record that does not come from other suspects."""
    accused, flagged = np.flatnonzero(verdicts == SPAM), np.flatnonzero(verdicts >= SUSPECT)
    spammers = np.sort(examples.users[examples.spam])
    if track_record(world, spammers, suspected=accused).established.mean() < ESTABLISHED_SPAMMERS:
        favoured = flagged[track_record(world, flagged, suspected=accused).established]
        verdicts[favoured] = np.where(verdicts[favoured] == SPAM, SUSPECT, UNKNOWN)


def _plain(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10 else f"{round(number, 2):g}"


def _varies(column: Array) -> bool:
    return len(np.unique(column[~np.isnan(column)])) > 1
