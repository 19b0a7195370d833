from unittest import mock

from tests.town import ITEMS, rating


def test_those_who_wait_are_scored_together_but_never_from_before_their_write(town):
    world, cache = town.runtime.state.world, town.runtime.state.list_caches["items"]
    model = mock.Mock(wraps=town.runtime.state.models["items/auto"])
    first, second, third, refused = world.users.numbers(f"jazz-fan-{k}" for k in range(4)).tolist()
    with cache.expecting(refused, None):
        pass

    with cache.expecting(first, None), cache.expecting(second, None), cache.expecting(third, None):
        cache.score(world, model, first, None)
        shown = world.items.names(cache.score(world, model, second, None).ids[:10])

    assert [sorted(call.args[1]) for call in model.recommend_many.mock_calls] == [sorted([first, second, third])]
    assert shown == town.ids(ITEMS, user="jazz-fan-1")

    best = cache.recall(world, model, third, None).ids[0]
    town.write("ratings", rating("jazz-fan-2", world.items.names([best])[0]))

    assert best not in cache.score(world, model, third, None).ids
