import random
from email.utils import formatdate

import pytest

from kubectl_kruise.kube.clock import ServerClock


class World:
    """A server whose clock is far from ours."""

    def __init__(self):
        self.local, self.offset = 100.0, 1_700_000_000.37
        self.clock = ServerClock(lambda: self.local)

    def reply(self):
        sent, self.local = self.local, self.local + 0.01
        self.clock.observe(formatdate(int(sent + 0.005 + self.offset), usegmt=True), sent, self.local)

    @property
    def lag(self):
        return self.local + self.offset - self.clock.now()


def test_it_closes_in_on_the_true_time_without_passing_it_or_running_backwards():
    world, chance, readings = World(), random.Random(1), []
    for _ in range(200):
        world.local += chance.random()
        world.reply()
        assert 0 <= world.lag < 1.01
        readings.append(world.clock.now())
    assert readings == sorted(readings)
    assert world.lag < 0.05


@pytest.mark.parametrize("step", [3600, -3600])
def test_it_follows_a_server_whose_clock_is_set(step):
    world = World()
    world.reply()
    world.clock.now()
    world.offset += step
    world.reply()
    assert 0 <= world.lag < 1.01


def test_a_second_server_that_is_slightly_behind_does_not_turn_it_back():
    world = World()
    world.reply()
    before = world.clock.now()
    world.offset -= 1.5
    world.reply()
    assert world.clock.now() >= before


@pytest.mark.parametrize("date", ["", "soon", "Fri, 99 Dec 99999999999 08:00:00 GMT"])
def test_an_unreadable_date_teaches_nothing(date):
    clock = ServerClock()
    clock.observe(date, 0, 0)
    assert clock.now() is None
