import pickle

import numpy as np
import pytest

from app.models.base import Scored
from app.models.blend.model import only_row
from app.models.blend.sparse import Sparse, diagonal
from app.models.content import embeddings
from app.models.content.cold_start import ColdStart
from app.models.content.index import ContentIndex
from app.models.items.feedback import strength_matrix
from app.models.items.similar import SimilarItems
from tests.models.items.test_named import fit
from tests.models.scenes import SCENES, SIZE, ranked, scene_records, scene_world, share_of
from tests.worlds import NOW, make_world, write

FILLER = [{"id": f"filler-{k}"} for k in range(10)]


def fit_similar(world):
    return SimilarItems.fit(Sparse.from_scipy(strength_matrix(world)), ContentIndex.fit(world, "items"))


both_models = pytest.mark.parametrize("fit_model", [fit_similar, lambda world: fit("content", world)])


def similar(model, world, item, count=10, eligible=None):
    return ranked(world.items, model.similar(world, world.items.number(item), eligible), count)


def vector(rng, subject, length=100):
    """As from an embedding model: a large part that all vectors share, the subject's, and noise."""
    return (5 + np.random.default_rng(subject).normal(size=length) + 0.5 * rng.normal(size=length)).tolist()


@both_models
@pytest.mark.parametrize(
    "shared",
    [
        {"creators": ["Ann Lee"]},
        {"type": "vinyl"},
        {"author": "ann"},
        {"attributes": {"brand": "Acme"}},
        {"attributes": {"styles": ["bop"]}},
    ],
)
def test_a_shared_label_relates_old_and_new_items(fit_model, shared):
    world = make_world(items=[{"id": "a", **shared}, *FILLER, {"id": "b", **shared}])
    model = fit_model(world)
    write(world, "items", {"id": "new", **shared})

    assert set(similar(model, world, "a")) == {"b", "new"}
    assert set(similar(model, world, "new")) == {"a", "b"}


@both_models
def test_evidence_for_moderators_prices_and_flags_relate_nothing(fit_model):
    attributes = {"_address": "10.0.0.1", "price": 5, "in_stock": True}
    world = make_world(items=[{"id": "a", "attributes": attributes}, {"id": "b", "attributes": attributes}, *FILLER])

    assert similar(fit_model(world), world, "a") == []


@both_models
@pytest.mark.parametrize("fitted_vectors", [0, 3, 60])
def test_a_vector_counts_from_the_moment_that_it_is_written(fit_model, fitted_vectors):
    rng = np.random.default_rng(0)
    items = [{"id": f"{k % 3}-{k}", "vector": vector(rng, k % 3)} for k in range(60)]
    world = make_world(items=items[:fitted_vectors] + [{"id": item["id"]} for item in items[fitted_vectors:]])
    model = fit_model(world)
    write(world, "items", *items[fitted_vectors:], {"id": "new", "vector": vector(rng, 1)})
    assert share_of("1-", similar(model, world, "new")) == 1

    write(world, "items", {"id": "1-1", "vector": vector(rng, 2)})
    assert share_of("2-", similar(model, world, "1-1")) == 1


def test_vectors_of_another_length_wait_for_the_next_fit():
    rng = np.random.default_rng(0)
    world = make_world(items=[{"id": str(k), "vector": vector(rng, k % 2)} for k in range(30)])
    model = fit_similar(world)
    write(world, "items", {"id": "new", "vector": [1.0, 2.0]})

    assert similar(model, world, "new") == []


def test_the_inverted_file_finds_the_nearest_vectors_in_a_small_share_of_them():
    rng = np.random.default_rng(0)
    vectors = embeddings.unit_rows(rng.normal(size=(40, 16))[np.arange(4000) % 40] + 0.5 * rng.normal(size=(4000, 16)))

    found = embeddings.InvertedFile.fit(vectors, 0).search(vectors[:20], 200, diagonal(np.arange(20)))

    nearest = np.argsort(-vectors[:20] @ vectors.T, axis=1)[:, 1:11].astype(np.int32)
    assert found.at(nearest).mean() > 0.95
    assert found.lengths.max() <= 400


def test_of_items_with_the_same_fans_the_one_of_the_same_category_is_nearer():
    genres = {"cartoon": "kids", "blockbuster": "action", "fable": "kids", "obscure": "kids"}
    ratings = [{"user": str(k), "item": item, "value": 5} for k in range(20) for item in list(genres)[:3]]
    world = make_world(items=[{"id": item, "categories": [genre]} for item, genre in genres.items()], ratings=ratings)
    model = fit_similar(world)

    assert similar(model, world, "cartoon") == ["fable", "blockbuster", "obscure"]
    assert similar(model, world, "cartoon", eligible=np.array([True, False, False, True])) == ["obscure"]


class Lists:
    """A jazz fan's list, whose established items are the jazz records in the order of their numbers."""

    def __init__(self, world):
        self.world, self.content = world, ContentIndex.fit(world, "items")
        self.cold_start = ColdStart.fit(world, self.content, np.diff(strength_matrix(world).tocsc().indptr))
        self.seen = diagonal(np.array([0]))

    def merged(self, scored=None, length=SIZE):
        if scored is None:
            scored = Scored(np.arange(1, length, dtype=np.int32), -np.arange(1, length, dtype=np.float32))
        profile = self.content.profiles(self.world, self.seen)
        merged = self.cold_start.update(self.world, scored.ids[None], scored.scores[None], profile, self.seen)
        return only_row(*merged).best(1000)

    def names(self, **options):
        return self.world.items.names(self.merged(**options).ids)


def new_records(scene, count, **fields):
    return [
        {"id": f"new-{scene}-{k}", "title": f"{scene} record", "categories": [scene], **fields} for k in range(count)
    ]


def test_new_items_that_match_are_spread_out_whatever_the_lists_length():
    lists = Lists(scene_world())
    assert lists.cold_start.version(lists.world) == 0
    write(lists.world, "items", *(record for scene in SCENES for record in new_records(scene, 30)))

    assert lists.cold_start.version(lists.world) > 0
    assert [k for k, name in enumerate(lists.names()[:38]) if name.startswith("new")] == [8, 17, 26, 35]
    assert not any("punk" in name for name in lists.names())
    assert lists.names(length=34)[:37] == lists.names()[:37]
    assert lists.names(scored=lists.merged()) == lists.names()


def test_an_edit_of_an_established_item_changes_no_version_and_a_hidden_new_item_takes_no_position():
    lists = Lists(scene_world())
    write(
        lists.world,
        "items",
        {"id": "jazz-3", "title": "jazz record", "categories": ["jazz"], "attributes": {"price": 5}},
    )
    assert lists.cold_start.version(lists.world) == 0

    write(lists.world, "items", *new_records("jazz", 20, hidden=True), {**new_records("jazz", 1)[0], "id": "shown"})
    assert lists.names()[8] == "shown"


@pytest.mark.parametrize(("later", "at"), [(1, None), (30, NOW - 60)])
def test_new_items_stay_when_later_ones_get_feedback(later, at):
    records = scene_records()
    records["items"] += [*new_records("jazz", 2, at=at), *({"id": f"later-{k}"} for k in range(later))]
    records["ratings"] += [{"user": "cook", "item": f"later-{k}", "value": 5} for k in range(later)]

    assert {"new-jazz-0", "new-jazz-1"} <= set(Lists(make_world(**records)).names()[:18])


def test_old_stock_that_nobody_chose_is_not_new():
    records = scene_records()
    records["items"][SIZE:SIZE] = new_records("jazz", 5)
    for item in records["items"]:
        item["at"] = NOW - 60

    assert share_of("new", Lists(make_world(**records)).names()) == 0


def test_a_new_item_that_matches_better_than_every_established_one_stands_fifth_also_after_pickling():
    records = scene_records()
    records["items"][0]["description"] = "bebop"
    lists = Lists(make_world(**records))
    write(lists.world, "items", *new_records("jazz", 1, description="bebop"))
    assert lists.names()[4] == "new-jazz-0"

    lists.cold_start = pickle.loads(pickle.dumps(lists.cold_start))
    assert lists.names()[4] == "new-jazz-0"
