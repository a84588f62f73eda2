from kubectl_kruise.controller.turns import Turns
from kubectl_kruise.controller.work import Work
from kubectl_kruise.kinds.cloneset.view import CloneSet


def works(*namespaces):
    return [Work(CloneSet({"metadata": {"name": "web", "namespace": each}}), None) for each in namespaces]


def test_a_turn_is_kept_through_a_renewal_and_one_that_is_not_used_passes_to_the_next():
    turns, (first, idle, third, late) = Turns(1), works(*"abcd")
    first.awaits_renewal = turns.take(first)
    assert [turns.take(each) for each in (first, idle, third)] == [True, False, False]
    assert [*turns.give_out()] == []

    first.awaits_renewal = False
    assert not turns.take(late)
    served = []
    for work in turns.give_out():
        served.append(work)
        work.is_reading = work is not idle

    assert (served, turns.is_waiting(late)) == ([idle, third], True)


def test_a_namespace_goes_together_but_cannot_keep_the_others_out():
    turns, (first, shop, other, neighbour, late) = Turns(1), works("first", "shop", "other", "shop", "shop")
    first.is_reading = turns.take(first)
    for work in (shop, other, neighbour):
        turns.take(work)
    first.is_reading = False

    line = turns.give_out()
    assert next(line) is shop
    turns.take(late)
    assert [*line] == [neighbour, other, late]
