"""A generated world's ground truth: its people, their clusters and their topics, and random draws among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.fields import DAY, Kind
from app.synthetic import words
from app.synthetic.growth import ROUNDS, Numbers

Names = NDArray[np.object_]
Times = NDArray[np.float64]
Records = Iterator[tuple[Kind, dict[str, Any]]]

HISTORY = 365 * DAY
CLUSTER_SIZE = 80
TOPICS = len(words.TOPICS)
TOPIC_NAMES = np.array(list(words.TOPICS), object)
SUBJECT_NAMES = np.array([subject for subjects in words.TOPICS.values() for subject in subjects], object)


@dataclass(frozen=True, eq=False)
class Simulation:
    """People are numbered from 0, and the last few are spammers. Cluster, book or club `n` has topic `n % TOPICS`."""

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
    def clusters(self) -> Numbers:
        return np.arange(self.honest) % max(self.honest // CLUSTER_SIZE, min(TOPICS, self.honest // 6))

    @cached_property
    def topics(self) -> Numbers:
        return self.clusters % TOPICS

    @cached_property
    def side_topics(self) -> Numbers:
        return (self.topics + self.rng.integers(1, 4, self.honest)) % TOPICS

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

    def choose(self, people: Numbers, per_topic: int) -> Numbers:
        """For each person, a book or a club: mostly on one of their two topics, often a favourite of their cluster."""
        count = len(people)
        draw = self.rng.random(count)
        any_topic = self.rng.integers(0, TOPICS, count)
        topics = np.select([draw < 0.62, draw < 0.85], [self.topics[people], self.side_topics[people]], any_topic)
        famous = (per_topic * self.rng.random(count) ** 2.5).astype(np.int64)
        local = (self.clusters[people] // TOPICS * 37 + self.rng.geometric(0.06, count) - 1) % per_topic
        return np.where(draw < 0.35, local, famous) * TOPICS + topics

    def subjects(self, topics: Numbers) -> Numbers:
        return topics * words.SUBJECTS_PER_TOPIC + self.rng.integers(0, words.SUBJECTS_PER_TOPIC, len(topics))

    def texts(self, templates: list[str], subjects: Numbers) -> Names:
        """A text about each subject."""
        return filled(templates)[self.rng.integers(0, len(templates), len(subjects)), subjects]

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


def filled(templates: list[str]) -> Names:
    """Each template (rows), filled in for each subject (columns)."""
    blanks = [
        {"topic": topic, "subject": subject, "Subject": subject.title()}
        for topic, subjects in words.TOPICS.items()
        for subject in subjects
    ]
    return np.array([[template.format(**blank) for blank in blanks] for template in templates], object)


def slugs(names: Names) -> Names:
    return np.array([name.lower().replace(",", "").replace(" ", "-") for name in names], object)


def numbered(prefix: str, count: int) -> Names:
    return np.array([f"{prefix}-{n + 1}" for n in range(count)], object)


def repeated(value: object, count: int) -> Names:
    return np.full(count, value, object)


def distinct(ones: Numbers, others: Numbers) -> tuple[Numbers, Numbers]:
    """The pairs, each once."""
    return np.divmod(np.unique(ones * 2**32 + others), 2**32)


def categories(subjects: Numbers) -> list[list[str]]:
    return [[TOPIC_NAMES[subject // words.SUBJECTS_PER_TOPIC], SUBJECT_NAMES[subject]] for subject in subjects.tolist()]
