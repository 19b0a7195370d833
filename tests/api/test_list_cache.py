from unittest import mock

from tests.town import ITEMS, rating


def test_those_who_wait_are_scored_together_but_never_from_before_their_write(town):
    state = town.runtime.state
    known, model = state.list_caches["items"], mock.Mock(wraps=state.models["items/auto"])
    first, second, third, refused = state.world.users.numbers(f"jazz-fan-{k}" for k in range(4)).tolist()
    with known.expecting(refused):
        pass

    with known.expecting(first), known.expecting(second), known.expecting(third):
        known.score(state.world, model, first)
        shown = state.world.items.names(known.score(state.world, model, second).ids[:10])

    assert [sorted(call.args[1]) for call in model.recommend_many.mock_calls] == [sorted([first, second, third])]
    assert shown == town.ids(ITEMS, user="jazz-fan-1")

    best = known.of(third).ids[0]
    town.write("ratings", rating("jazz-fan-2", state.world.items.names([best])[0]))

    assert best not in known.score(state.world, model, third).ids
