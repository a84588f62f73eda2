from kubectl_kruise.controller.backoffs import Backoffs
from kubectl_kruise.controller.writing.execution import ExecutionResult, Failure
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.planner.actions import Step

STEP = Step("create pods", ())


def fail(backoffs, now, *, is_hiccup=False):
    return backoffs.record(ExecutionResult(failures=[Failure(STEP, KubeError("no"), is_hiccup)]), now)


def delay_after_failing(backoffs):
    fail(backoffs, 0)
    return backoffs.active(0)[STEP.subject].retry_at


def test_the_delay_doubles_up_to_a_minute_and_a_success_resets_it():
    backoffs = Backoffs(retries=True)
    assert [delay_after_failing(backoffs) for _ in range(9)] == [0.5, 1, 2, 4, 8, 16, 32, 60, 60]
    backoffs.record(ExecutionResult(completed=[STEP]), 0)
    assert delay_after_failing(backoffs) == 0.5


def test_the_planner_hears_of_a_refusal_only_while_it_backs_off():
    backoffs = Backoffs(retries=True)
    fail(backoffs, 100)
    assert (backoffs.memory(100.4).refusals, backoffs.memory(100.6).refusals) == ({"create pods": "no"}, {})


def test_a_hiccup_is_tried_again_at_once_but_not_for_ever():
    backoffs = Backoffs(retries=False)
    assert [bool(fail(backoffs, 0, is_hiccup=True)) for _ in range(4)] == [False, False, False, True]
    assert backoffs.memory(10**6).refusals == {"create pods": "no"}
