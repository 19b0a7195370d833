"""A calibrated text classifier for one offence, which says `unknown` of a text unlike those it learned from."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Rows
from app.models.spam.calibration import Calibration
from app.models.spam.known_words import KnownWords
from app.models.spam.text_classifier import TextClassifier
from app.models.spam.verdict import MAX_SUSPECT_PROBABILITY, OK, SPAM, SUSPECT, UNKNOWN

ABLATED_WORDS = 20  # In a longer text, two words seldom outweigh the rest.
SHORT_BYTES = 30


@dataclass(frozen=True, eq=False)
class TextDetector:
    classifier: TextClassifier
    calibration: Calibration
    words: KnownWords
    offence: int
    """SPAM or ABUSE."""
    kinds: tuple[int, ...]
    """The kinds of post that it learned from."""
    examples: int
    """How many of the offence it learned from."""

    def judge(self, texts: list[str], kinds: Array) -> Rows:
        """Each text's `verdict` and `probability`, and whether it is `familiar`. A kind of -1 stands for any."""
        judged = self.calibration.judge(self.classifier.score(texts))
        familiar, certain = self.words.familiar(texts), judged.verdict == SPAM
        covered = familiar & ((kinds < 0) | np.isin(kinds, self.kinds))
        # Outside what it learned from, only a score that would otherwise be acted on is worth a look.
        verdict = np.where(covered, judged.verdict, np.where(certain & familiar, SUSPECT, UNKNOWN)).astype(np.int8)
        acting = np.flatnonzero(verdict == SPAM)
        verdict[acting] = self.offence
        if self.offence == SPAM:
            verdict[acting[[self._rests_on_one_phrase(texts[k]) for k in acting.tolist()]]] = SUSPECT
        ceiling = np.select([verdict >= SPAM, verdict == SUSPECT, covered], [1, MAX_SUSPECT_PROBABILITY, 1], 0)
        return Rows(verdict=verdict, probability=np.minimum(judged.probability, ceiling), familiar=familiar)

    def _rests_on_one_phrase(self, text: str) -> bool:
        """Whether the text is `ok` without two adjacent words. Honest people say "check out" too.

        One word can make a text abusive, but it takes more to make it spam.
        """
        words = text.split()
        if len(words) > ABLATED_WORDS:
            return False
        if len(words) <= 2:  # Either very short, or in a script without spaces.
            return len(text.encode()) < SHORT_BYTES
        ablated = [" ".join(words[:first] + words[first + 2 :]) for first in range(len(words) - 1)]
        return bool((self.calibration.judge(self.classifier.score(ablated)).verdict == OK).any())
