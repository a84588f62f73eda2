from kubectl_kruise.controller.execution import Failure, Outcome
from kubectl_kruise.controller.setbacks import Setbacks
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.planner.actions import Step

STEP = Step("create pods", ())


def fail(setbacks, now, *, is_hiccup=False):
    return setbacks.record(Outcome(failures=[Failure(STEP, KubeError("no"), is_hiccup)]), now)


def delay_after_failing(setbacks):
    fail(setbacks, 0)
    return setbacks.active(0)[STEP.subject].retry_at


def test_the_delay_doubles_up_to_a_minute_and_a_success_resets_it():
    setbacks = Setbacks(retries=True)
    assert [delay_after_failing(setbacks) for _ in range(9)] == [0.5, 1, 2, 4, 8, 16, 32, 60, 60]
    setbacks.record(Outcome(completed=[STEP]), 0)
    assert delay_after_failing(setbacks) == 0.5


def test_the_planner_hears_of_a_refusal_only_while_it_backs_off():
    setbacks = Setbacks(retries=True)
    fail(setbacks, 100)
    assert (setbacks.memory(100.4).refusals, setbacks.memory(100.6).refusals) == ({"create pods": "no"}, {})


def test_a_hiccup_is_tried_again_at_once_but_not_for_ever():
    setbacks = Setbacks(retries=False)
    assert [bool(fail(setbacks, 0, is_hiccup=True)) for _ in range(4)] == [False, False, False, True]
    assert setbacks.memory(10**6).refusals == {"create pods": "no"}
