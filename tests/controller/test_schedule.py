from kubectl_kruise.controller.schedule import Schedule, on_the_beat


def test_timers_on_the_beat_come_due_together_and_about_when_asked():
    assert [on_the_beat(now, 10) for now in (0, 1.5, 4.9, 5, 14.9, 15)] == [10, 10, 10, 20, 20, 30]


def test_a_key_is_due_once_at_the_earliest_time_asked_for():
    schedule = Schedule()
    for key, at in (("web", 9), ("api", 5), ("web", 3), ("web", 7)):
        schedule.add(key, at)

    assert (schedule.take_due(2), schedule.next_at) == ([], 3)
    assert schedule.take_due(10) == ["web", "api"]
    assert schedule.next_at is None


def test_superseded_timers_do_not_lose_the_ones_that_stand():
    schedule = Schedule()
    schedule.add("quiet", 5000)
    for now in range(1000):
        schedule.add("busy", 10_000 + now)
        schedule.add("busy", now)
        assert schedule.take_due(now) == ["busy"]
    assert schedule.take_due(20_000) == ["quiet"]
