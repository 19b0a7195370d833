from app.training.schedule import Schedule


def test_a_few_changes_wait_for_the_schedule():
    schedule = Schedule(300)

    assert not schedule.due(0, last_write=5, changes=0, records=1000)
    assert [schedule.due(now, 6, 1, 1000) for now in (1000, 1299, 1300)] == [False, False, True]


def test_an_import_is_learned_once_it_has_ended():
    schedule = Schedule(300)

    assert [schedule.due(now, write, 900, 1000) for now, write in ((0, 6), (4, 7), (8, 7))] == [False, False, True]


def test_on_request_only_still_refreshes_when_it_is_urgent():
    schedule = Schedule(0)

    assert not any(schedule.due(now, 6, 900, 1000) for now in (0, 9999))
    assert schedule.due(9999, 7, 901, 1000, urgent=True)


def test_failures_are_retried_ever_more_slowly():
    schedule = Schedule(300)

    for in_a_row, seconds in ((1, 10), (2, 20), (99, 900)):
        schedule.failed(0, in_a_row)
        assert [schedule.due(now, 7, 1, 9, urgent=True) for now in (seconds - 1, seconds)] == [False, True]


def test_a_stream_of_erasures_keeps_the_worker_busy_half_the_time_at_most():
    for took, pause in ((2, 30), (600, 600)):
        schedule = Schedule(0)
        assert schedule.due(0, 1, 1, 9, urgent=True)
        schedule.succeeded(0, took)

        assert [schedule.due(took + wait, 2, 1, 9, urgent=True) for wait in (pause - 1, pause)] == [False, True]
