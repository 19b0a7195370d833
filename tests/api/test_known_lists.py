from unittest import mock

from tests.town import ITEMS, rating


def test_those_who_wait_are_scored_together_but_never_from_before_their_write(town):
    state = town.runtime.state
    known, model = state.known["items"], mock.Mock(wraps=state.models["items/auto"])
    first, second, third = users = state.world.users.numbers(f"jazz-fan-{k}" for k in range(3)).tolist()
    for user in users:
        known.expect(user)

    known.score(state.world, model, first)
    shown = state.world.items.names(known.score(state.world, model, second).ids[:10])

    assert model.recommend_many.call_count == 1
    assert shown == town.ids(ITEMS, user="jazz-fan-1")

    best = known.of(third).ids[0]
    town.write("ratings", rating("jazz-fan-2", state.world.items.names([best])[0]))

    assert best not in known.score(state.world, model, third).ids
