"""Fitting `auto`: the signals on all the feedback, and the blends on signals that were fitted without a hold-out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from app.data.rows import Array, Groups, Rows
from app.data.ties import tie_graph
from app.data.world import World
from app.models.base import Training
from app.models.blend.examples import ExamplePool
from app.models.blend.fit import fit_pool
from app.models.blend.metrics import COLD_UNDER
from app.models.blend.sparse import Sparse
from app.models.content.cold_start import NEW_SECONDS, ColdStart
from app.models.content.index import ContentIndex
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.config import Config, config_for
from app.models.items.auto.event_weights import learn_event_weights
from app.models.items.auto.folds import CUTS, Feedback, Fold, newcomer_folds, training_folds
from app.models.items.auto.live import Momentum
from app.models.items.auto.model import Auto
from app.models.items.auto.profiles import Profiles
from app.models.items.auto.queries import Queries
from app.models.items.auto.ranker import RetrievalWeights, Retriever, prior_blend
from app.models.items.auto.signal import FittedSignals, Signal, TrainingData
from app.models.items.auto.signals import NEWCOMER_SIGNALS, SIGNALS
from app.models.items.auto.similar_users import SimilarUsers
from app.models.items.feedback import PUBLIC, TAG, isolated_items, merge
from app.models.items.similar import SimilarItems

BATCH = 128  # queries
TUNING_QUERIES = 1500  # They measure the recall of candidates to about 0.01.
SLIGHT = 0.01  # of the pairs. What is rarer, such as repeats among ratings, is not learned, and the prior stands.


@dataclass
class Tuning:
    """What the hold-outs leave for the final fit, beside the blends' examples."""

    weights: RetrievalWeights = field(default_factory=dict)
    dispensable: list[type[Signal]] = field(default_factory=list)
    """The signals whose candidates may be left out."""
    reusable: FittedSignals = field(default_factory=dict)
    """The signals that need no other fit."""


def fit_auto(world: World, training: Training) -> Auto:
    return Learner.prepare(Catalogue(learn_event_weights(world, training.seed)), world, training).fit()


@dataclass(frozen=True, eq=False)
class Learner:
    catalogue: Catalogue
    world: World
    training: Training
    feedback: Feedback
    config: Config
    has_repeats: bool
    ties: Groups
    content: ContentIndex

    @classmethod
    def prepare(cls, catalogue: Catalogue, world: World, training: Training) -> "Learner":
        feedback = Feedback.of(catalogue.records(world), len(world.users), catalogue.weights)
        steps = merge(feedback.records[feedback.askable], len(world.users)).rows
        has_repeats = bool(np.count_nonzero(steps.count > 1) > SLIGHT * len(steps))
        content = ContentIndex.fit(world, catalogue.task, training.seed)
        return cls(catalogue, world, training, feedback, config_for(len(steps)), has_repeats, tie_graph(world), content)

    def fit(self) -> Auto:
        pools = self.pools()
        tuning = self.collect(*pools)
        size, task, units = len(self.content.items), self.catalogue.task, self.config.units
        learn = partial(fit_pool, training=self.training, task=task, size=size, units=units)
        optional = [[feature.name for feature in kind.features] for kind in tuning.dispensable]
        blend, newcomer_blend = learn(pools[0], optional=optional), learn(pools[1])
        used = tuple(kind for kind in SIGNALS if kind.features[0].name in blend.features)
        recall = pools[0].recall
        del pools
        data = replace(self.training_data(), fitted=tuning.reusable)
        rows = data.profiles.histories.rows
        likes = Sparse.build(data.profiles.histories.starts, rows.item, rows.strength)
        users = np.bincount(rows.item[rows.seen], minlength=size)
        few_are_isolated = users[data.isolated].sum() < SLIGHT * users.sum()
        return Auto(
            catalogue=self.catalogue,
            retriever=Retriever.fit(used, data, tuning.weights),
            blend=blend,
            prior_retriever=Retriever.fit(SIGNALS, data, tuning.weights),
            familiar=(users > 0) & ~(data.isolated & few_are_isolated),
            newcomer_retriever=Retriever.fit(NEWCOMER_SIGNALS, data, {}),
            newcomer_blend=newcomer_blend,
            cold_start=self._cold_start(rows, users),
            momentum=Momentum.fit(data, self.catalogue.popularity(self.world), recall),
            similar_items=SimilarItems.fit(
                likes.where((likes.values > 0) & ~data.isolated[likes.ids]), self.content, self.training.seed
            ),
            people=SimilarUsers.fit(data),
            scores=(*blend.scores, *(replace(score, group="newcomers") for score in newcomer_blend.scores)),
        )

    def pools(self) -> tuple[ExamplePool, ExamplePool]:
        """Empty ones, for users with a history and for newcomers."""
        seed = self.training.seed
        return ExamplePool(prior_blend(SIGNALS), seed), ExamplePool(prior_blend(NEWCOMER_SIGNALS, True), seed)

    def collect(self, pool: ExamplePool, newcomer_pool: ExamplePool) -> Tuning:
        """Fill the pools with examples."""
        tuning = Tuning()
        for regular, newcomers in self._hold_outs():
            data = self.training_data([fold for fold in (regular, newcomers) if fold])
            if regular:
                if not tuning.weights and len(regular.queries) and data.size > self.config.candidates:
                    sample = next(self._batches(regular, True, TUNING_QUERIES))
                    tuning.weights = Retriever.fit(SIGNALS, data, {}).tune(*sample)
                    if self.config.prune:
                        tuning.dispensable = Retriever.fit(SIGNALS, data, tuning.weights).dispensable(*sample)
                self._add(pool, regular, Retriever.fit(SIGNALS, data, tuning.weights), has_history=True)
            if newcomers:
                self._add(newcomer_pool, newcomers, Retriever.fit(NEWCOMER_SIGNALS, data, {}), has_history=False)
            if not self.config.refit:
                tuning.reusable = {kind: signal for kind, signal in data.fitted.items() if kind.slow}
        return tuning

    def _cold_start(self, rows: Rows, users: Array) -> ColdStart:
        """An item that an import first named is dated then. It is not new if it has older or undated feedback."""
        cold_start = ColdStart.fit(self.world, self.content, users)
        is_older = np.bincount(rows.item[rows.first_at < self.world.now - NEW_SECONDS], minlength=len(users)) > 0
        return replace(cold_start, is_new=cold_start.is_new & ~is_older)

    def _hold_outs(self) -> Iterator[tuple[Fold | None, Fold | None]]:
        """A fold of users with a history, one of newcomers, or both."""
        rng, nobody = np.random.default_rng(self.training.seed), np.empty(0, np.int32)
        whole = newcomer_folds(self.feedback, self.config, np.diff(self.ties.starts) > 0, rng)
        joint = None if self.config.newcomer_folds else next(whole, None)
        for fold in training_folds(self.feedback, self.config, joint.queries.user if joint else nobody, rng):
            yield fold, joint
        yield from ((None, fold) for fold in whole)

    def training_data(self, folds: Sequence[Fold] = ()) -> TrainingData:
        """Everything that the folds do not hide."""
        world, records, content = self.world, self.feedback.records, self.content
        offered = self.catalogue.offered(world)
        if folds:
            known = np.ones(len(records), bool)
            known[np.concatenate([fold.hidden for fold in folds])] = False
            if (records.kind[~known] == TAG).any():  # A hidden tag must not describe its item.
                for fold in folds:
                    world = self.catalogue.without(world, fold)
                content = ContentIndex.fit(world, self.catalogue.task, self.training.seed)
            records, offered = records[known], np.ones_like(offered)
        profiles = self._profiles(records, public=False)
        public = profiles if (records.traits & PUBLIC).all() else self._profiles(records, public=True)
        isolated = isolated_items(profiles.histories, len(offered))
        return TrainingData(
            world,
            self.training,
            self.config,
            records,
            profiles,
            public,
            isolated,
            offered,
            self.ties,
            content,
            bool(folds),
        )

    def _profiles(self, records: Rows, public: bool) -> Profiles:
        weights = self.catalogue.weights
        return Profiles.of(merge(records, len(self.world.users), weights, public), weights)

    def _add(self, pool: ExamplePool, fold: Fold, retriever: Retriever, has_history: bool) -> None:
        for queries, answers in self._batches(fold, has_history, BATCH):
            own = queries.returnable(consumed_too=True) if self.has_repeats and has_history else None
            ids, table, reference = retriever.retrieve(queries, extra=own)
            if own is None:
                answers = answers.summed(without=queries.seen)
            is_cold = has_history & (queries.profiles.plain.lengths < COLD_UNDER)
            pool.add(ids, pool.prior.inputs(ids, table, reference), answers, queries.users, is_cold)

    def _batches(self, fold: Fold, has_history: bool, size: int) -> Iterator[tuple[Queries, Sparse]]:
        """The fold's queries in random order, with their answers. One that is for the other blend has none."""
        order = np.random.default_rng(self.training.seed).permutation(len(fold.queries))
        order = order[: CUTS * self.config.fold_users]  # Long sessions would give too many to hold in memory.
        for first in range(0, len(order), size):
            asked = fold.queries[order[first : first + size]]
            histories, answers = fold.examples(asked)
            profiles = Profiles.of(histories, self.catalogue.weights)
            queries = Queries.of(self.world, asked.user, profiles, asked.at if has_history else None)
            yield queries, answers.where((profiles.has_history == has_history)[answers.owners])
