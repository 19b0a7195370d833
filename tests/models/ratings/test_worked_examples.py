"""Each named model on an example small enough to check by hand."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.sparse import csr_array
from scipy.special import expit

from app.models.ratings.appleseed import spread
from app.models.ratings.correlation import item_correlations
from app.models.ratings.evaluation import measure
from app.models.ratings.item_cf import ItemCF
from app.models.ratings.moletrust import propagate
from app.models.ratings.reading import centred_ratings
from app.models.ratings.social_factors import Objective, descend, trust_gradient
from app.models.ratings.tidaltrust import infer_trust, path_strengths
from app.models.ratings.trust import TrustGraph
from app.models.ratings.trustwalker import walk
from app.models.ratings.user_cf import UserCF
from tests.models.ratings.examples import TEXTBOOK, WEB_OF_TRUST, fit, ratings, ties, value
from tests.worlds import make_world


def neighbourhood_of(world, user, depth=6):
    neighbourhood = TrustGraph.build(world).neighbourhood(world, world.users.number(user), depth)
    return neighbourhood, {name: node for node, name in enumerate(world.users.names(neighbourhood.users))}


def test_errors_are_measured_over_the_pairs_with_a_prediction():
    assert measure(np.array([1, 0, -2, np.nan])) == approx({"rmse": 1.290994, "mae": 1, "coverage": 0.75})
    assert measure(np.array([np.nan])) == {"coverage": 0}


def test_user_cf():
    assert value(UserCF(shrinkage=0), make_world(ratings=ratings(TEXTBOOK)), "u1", "d") == approx(4.696930)


def test_item_cf():
    world = make_world(ratings=ratings(TEXTBOOK))
    alike = item_correlations(world, world.items.number("d"))
    assert alike.correlation == approx([0.577350, -0.923760, 0.666667], abs=1e-6)
    assert value(ItemCF(shrinkage=0), world, "u1", "d") == approx(4.464102)


@pytest.mark.parametrize("name", ["user_cf", "item_cf"])
def test_one_rating_in_common_is_no_basis(name):
    world = make_world(ratings=ratings({"ana": {"a": 5, "b": 1}, "ben": {"a": 5, "c": 5, "d": 1}}))
    assert np.isnan(value(fit(name, world), world, "ana", "c"))


def test_katz():
    rated = {"U1": {"I1": 4, "I2": 5}, "U2": {"I1": 2, "I2": 1}, "U3": {"I1": 3}}
    world = make_world(ratings=ratings(rated), edges=ties("U1 U2, U1 U3", "friend"))
    assert value(replace(fit("katz", world), beta=0.5, length=2), world, "U3", "I2") == approx(11 / 3)


def test_tidaltrust():
    world = make_world(edges=ties(WEB_OF_TRUST), ratings=ratings({"x": {"i": 4}, "y": {"i": 2}, "z": {"i": 1}}))
    neighbourhood, nodes = neighbourhood_of(world, "s")
    thresholds = path_strengths(neighbourhood)
    for name, threshold, trust in [("c", 1, 0.4), ("x", 0.9, 0.7), ("y", 0.9, 0.5), ("z", 0.8, 0.7)]:
        sink = np.array([nodes[name]])
        assert thresholds[sink] == approx([threshold])
        assert infer_trust(neighbourhood, sink, thresholds[sink]) == approx([trust])
    assert value(fit("tidaltrust", world), world, "s", "i") == approx(3.166667)


def test_moletrust():
    rated = {"s": {"j": 3}, "x": {"i": 4, "j": 3}, "y": {"i": 2, "j": 4}}
    world = make_world(edges=ties(WEB_OF_TRUST), ratings=ratings(rated))
    neighbourhood, nodes = neighbourhood_of(world, "s", 3)
    far = [nodes[name] for name in "xyz"]
    assert propagate(neighbourhood, 0.6)[far] == approx([0.7, 0.5, 0.7])
    assert propagate(neighbourhood, 0)[far] == approx([0.754545, 0.5, 0.819565], abs=1e-6)
    model = replace(fit("moletrust", world), horizon=3, threshold=0, decay=False)
    assert value(model, world, "s", "i") == approx(2.902174)


def test_appleseed():
    world = make_world(edges=ties("s a, s b .5, a c"), ratings=ratings({"a": {"i": 5}, "b": {"i": 2}}))
    neighbourhood, _ = neighbourhood_of(world, "s")
    assert spread(neighbourhood, rounds=3) == approx([0, 20, 10, 8.5])
    assert spread(neighbourhood) == approx([0, 103.793317, 51.896659, 44.107920])
    assert value(fit("appleseed", world), world, "s", "i") == approx(4)


def test_trustwalker():
    world = make_world(ratings=ratings(TEXTBOOK | {"u5": {"a": 2}}), edges=ties("u1 u2, u1 u5, u5 u3, u5 u6"))
    neighbourhood, _ = neighbourhood_of(world, "u1")
    endings = walk(world, neighbourhood, centred_ratings(world, neighbourhood.users), world.items.number("d"), 6)
    assert endings.weights.sum() == approx(0.871567)
    assert np.average((endings.values - 4.022496) ** 2, weights=endings.weights) == approx(1.641865)
    model = fit("trustwalker", world)
    assert value(model, world, "u1", "d") == approx(4.022496)
    assert value(replace(model, depth=0), world, "u1", "d") == approx(4.464102)


def test_socialmf_descends_the_gradient_of_the_papers_loss():
    objective = Objective(rank=1, ridge=0.1, trust=1, logistic=True)
    trust = csr_array(np.float32([[0, 0.5, 0.5], [0, 0, 1], [0, 0, 0]]))
    shares = csr_array((np.float32([1, 0.25, 0.75]), ([0, 1, 1], [0, 0, 1])), (3, 2))
    users, items = np.float32([[0.5], [-0.5], [1]]), np.float32([[1], [-1]])

    def loss(users, items):
        misses = expit(users @ items.T)[shares.nonzero()] - shares.data
        gaps = (users - trust @ users)[:2]
        return (np.sum(misses**2) + 0.1 * np.sum(users**2) + 0.1 * np.sum(items**2) + np.sum(gaps**2)) / 2

    def step(observed, vectors, others, gradient):
        moved, offsets, gram = vectors.copy(), np.zeros(len(others), np.float32), np.zeros((0, 0), np.float32)
        descend(objective, observed, moved, others, offsets, gradient, np.full(len(vectors), 4.0), gram)
        return moved, gradient.ravel()

    moved, for_users = step(shares, users, items, 0.1 * users + trust_gradient(trust, users))
    _, for_items = step(shares.T.tocsr(), items, users, 0.1 * items)

    assert loss(users, items) == approx(1.418785)
    assert for_users == approx([0.211277, -1.615055, 1.475], abs=1e-6)
    assert for_items == approx([0.040652, -0.085014], abs=1e-6)
    nudges = 1e-5 * np.eye(3)[:, :, None]
    assert for_users == approx([(loss(users + h, items) - loss(users - h, items)) / 2e-5 for h in nudges], abs=1e-5)
    assert loss(moved, items) < loss(users, items)
