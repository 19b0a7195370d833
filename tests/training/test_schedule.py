from app.store.log import Clock
from app.training.schedule import Schedule


def clock(n, erased=0):
    return Clock(n, 0, 0, erased, 0, 1, "")


def test_a_few_changes_wait_for_the_schedule():
    schedule = Schedule(300)

    assert not schedule.due(0, clock(5), served=5, changes=0, records=1000)
    assert [schedule.due(now, clock(6), 5, 1, 1000) for now in (1000, 1299, 1300)] == [False, False, True]


def test_an_import_is_learned_once_it_has_ended():
    schedule = Schedule(300)

    assert [schedule.due(now, clock(n), 5, 900, 1000) for now, n in ((0, 6), (4, 7), (8, 7))] == [False, False, True]


def test_on_request_only_still_refreshes_after_an_erasure():
    schedule = Schedule(0)

    assert not any(schedule.due(now, clock(6), 5, 900, 1000) for now in (0, 9999))
    assert schedule.due(9999, clock(7, erased=7), 5, 901, 1000)


def test_failures_are_retried_ever_more_slowly():
    schedule, erased = Schedule(300), clock(7, erased=7)

    schedule.failed(0)
    assert [schedule.due(now, erased, 5, 1, 9) for now in (9, 10)] == [False, True]
    schedule.failed(10)
    assert [schedule.due(now, erased, 5, 1, 9) for now in (29, 30)] == [False, True]
