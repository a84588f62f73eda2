from kubectl_kruise.kind_api.finding import Severity
from tests.diagnose.stories import statefulset_stories as stories
from tests.support.evidence import LONG, report_of


def finding(world, code, after=LONG):
    return next(each for each in report_of(world, after=after).all_findings if each.code == code)


def test_a_blocking_pod_is_offered_for_deletion_only_once_the_template_has_moved_on():
    assert "delete pod" not in finding(stories.broken_ordered_rollout(), "ordinal-blocked").remedy
    replace = finding(stories.ordered_rollout_that_stays_blocked_after_the_revert(), "ordinal-blocked").commands[-1]
    assert (replace.line, replace.destroys) == ("kubectl delete pod db-2 -n default", "pod db-2, but no PVC")


def test_the_pvcs_named_as_going_are_those_that_go():
    world = stories.scale_in_that_takes_pvcs()
    loss, before = finding(world, "pvc-loss-ahead", after=0), world.pvcs
    world.settle()
    assert (loss.severity, [*loss.objects]) == (Severity.WARNING, [each for each in before if not world.get(each)])


def test_a_policy_alone_is_only_worth_knowing():
    assert finding(stories.retention_policy_that_deletes(), "pvc-loss-ahead").severity is Severity.INFO


def test_going_on_with_an_update_is_not_said_to_cost_pvcs():
    assert "PVC" not in finding(stories.statefulset_at_its_partition(), "partition-holds").remedy
