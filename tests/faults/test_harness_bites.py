"""With a safeguard patched out of the launched process, the harness must complain."""

from tests.faults import sabotage
from tests.faults.faults import Fault, Write, sort_of
from tests.faults.harness import Case
from tests.faults.scenarios.cloneset import PVC_TAKEN_BACK, SCALE_OUT


def complaints(harness, case, alter):
    undisturbed = harness.play(Case(case.scenario))
    assert undisturbed.violations == []
    return "\n".join(harness.play(case, alter).complaints(undisturbed))


def test_without_the_precondition_on_a_delete_a_pvc_is_lost(harness):
    assert "PVC lost: data-web-" in complaints(harness, Case(PVC_TAKEN_BACK), sabotage.drop_version_preconditions)


def test_without_the_stale_cache_guard_a_pod_is_created_twice(harness):
    def delay_until_a_third_pod(proxy, kill):
        rule = proxy.rule

        def release_or_pass(request):
            if sum(sort_of(each) == "POST pods" for each in proxy.writes) > 2:
                proxy.release_events()
            return rule(request)

        proxy.hold_events()
        proxy.rule = release_or_pass

    case = Case(SCALE_OUT, Fault("events delayed", delay_until_a_third_pod), Write("POST persistentvolumeclaims", 1))
    found = complaints(harness, case, sabotage.forget_own_creations)
    assert "pod created twice" in found
    assert "budget broken: 3 pods" in found
