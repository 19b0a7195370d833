"""What is planted in a generated world: who its people are, what they like, and what there is to like."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.fields import Kind
from app.synthetic import words
from app.synthetic.growth import ROUNDS, Numbers

Names = NDArray[np.object_]
Times = NDArray[np.float64]
Records = Iterator[tuple[Kind, dict[str, Any]]]

DAY = 86_400
HISTORY = 365 * DAY
CIRCLE_SIZE = 80
TASTES = len(words.TASTES)
TASTE_NAMES = np.array(list(words.TASTES), object)
SUBJECT_NAMES = np.array([subject for subjects in words.TASTES.values() for subject in subjects], object)


@dataclass(frozen=True, eq=False)
class Town:
    """People are numbered from 0, and the last few are spammers. Circle, book or club `n` has taste `n % TASTES`."""

    size: int
    now: float
    rng: np.random.Generator

    @cached_property
    def honest(self) -> int:
        return self.size - max(self.size // 100, 2)

    @cached_property
    def spammers(self) -> Numbers:
        return np.arange(self.honest, self.size)

    @cached_property
    def circles(self) -> Numbers:
        return np.arange(self.honest) % max(self.honest // CIRCLE_SIZE, min(TASTES, self.honest // 6))

    @cached_property
    def tastes(self) -> Numbers:
        return self.circles % TASTES

    @cached_property
    def side_tastes(self) -> Numbers:
        return (self.tastes + self.rng.integers(1, 4, self.honest)) % TASTES

    @cached_property
    def activity(self) -> NDArray[np.float64]:
        """Heavy-tailed, with a mean near 1. The first person is busy."""
        return np.concatenate([[1.5], self.rng.lognormal(-0.32, 0.8, self.honest - 1)])

    @cached_property
    def names(self) -> Names:
        adjectives, animals = words.ADJECTIVES, words.ANIMALS
        pairs = len(adjectives) * len(animals)  # The two lengths are coprime, so every pair comes up once.
        names = (f"{adjectives[n % len(adjectives)]} {animals[n % len(animals)]}" for n in range(self.size))
        return np.array([name if n < pairs else f"{name} {n // pairs + 1}" for n, name in enumerate(names)], object)

    @cached_property
    def ids(self) -> Names:
        return slugs(self.names)

    def people(self, each: float) -> Numbers:
        """Honest people, each about `each` times, and the busy ones more often."""
        return np.repeat(np.arange(self.honest), self.rng.poisson(each * self.activity))

    def anyone(self, count: int) -> Numbers:
        return self.rng.integers(0, self.honest, count)

    def chance(self, probability: float | NDArray, count: int) -> NDArray[np.bool_]:
        return self.rng.random(count) < probability

    def choose(self, people: Numbers, shelf: int) -> Numbers:
        """For each person, one of `shelf` things per taste: mostly of their tastes, and often their circle's pick."""
        count = len(people)
        mood = self.rng.random(count)
        anything = self.rng.integers(0, TASTES, count)
        tastes = np.select([mood < 0.62, mood < 0.85], [self.tastes[people], self.side_tastes[people]], anything)
        famous = (shelf * self.rng.random(count) ** 2.5).astype(np.int64)
        local = (self.circles[people] // TASTES * 37 + self.rng.geometric(0.06, count) - 1) % shelf
        return np.where(mood < 0.35, local, famous) * TASTES + tastes

    def subjects(self, tastes: Numbers) -> Numbers:
        return tastes * words.SUBJECTS_EACH + self.rng.integers(0, words.SUBJECTS_EACH, len(tastes))

    def write(self, templates: list[str], subjects: Numbers) -> Names:
        """A text about each subject."""
        return fill(templates)[self.rng.integers(0, len(templates), len(subjects)), subjects]

    def times(self, count: int, days: float = HISTORY / DAY) -> Times:
        return self.after(np.full(count, self.now - days * DAY))

    def after(self, times: Times, within: float = HISTORY) -> Times:
        """A later whole second for each time, but none past now."""
        return np.floor(times + self.rng.random(len(times)) * np.minimum(within, self.now - times))

    def in_round(self, rounds: Numbers, start: float, end: float) -> Times:
        """Times within a part of each round of growth."""
        return self.after_rounds(rounds + self.rng.uniform(start, end, len(rounds)))

    def after_rounds(self, rounds: NDArray) -> Times:
        """When so many rounds of growth, whole or not, have passed. The last round ends now."""
        return np.floor(self.now - HISTORY * (1 - rounds / ROUNDS))


def fill(templates: list[str]) -> Names:
    """Each template (rows), filled in for each subject (columns)."""
    blanks = [
        {"taste": taste, "subject": subject, "Subject": subject.title()}
        for taste, subjects in words.TASTES.items()
        for subject in subjects
    ]
    return np.array([[template.format(**blank) for blank in blanks] for template in templates], object)


def slugs(names: Names) -> Names:
    return np.array([name.lower().replace(",", "").replace(" ", "-") for name in names], object)


def numbered(prefix: str, count: int) -> Names:
    return np.array([f"{prefix}-{n + 1}" for n in range(count)], object)


def same(value: object, count: int) -> Names:
    return np.full(count, value, object)


def distinct(ones: Numbers, others: Numbers) -> tuple[Numbers, Numbers]:
    """The pairs, each once."""
    return np.divmod(np.unique(ones * 2**32 + others), 2**32)


def topics(subjects: Numbers) -> list[list[str]]:
    return [[TASTE_NAMES[subject // words.SUBJECTS_EACH], SUBJECT_NAMES[subject]] for subject in subjects.tolist()]
