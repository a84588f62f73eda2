import pytest

from kubectl_kruise.diagnose.rescue import Rescue
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.webhooks import MutatingConfiguration, ValidatingConfiguration
from kubectl_kruise.planner.rescue.record import RECORD_ANNOTATION
from kubectl_kruise.rescue import losses
from tests.diagnose.stories.control_stories import ready_manager
from tests.support.evidence import pod_webhook, report_of, running, webhook_endpoints
from tests.support.webhooks import rescued, small_configurations


def finding_with(world, *configurations):
    for each in configurations:
        world.snapshot.put(each)
    (finding,) = (each for each in report_of(world).findings if each.code == "rescue-open")
    return finding


def test_only_pods_created_since_it_began_are_named():
    world = running(replicas=2)
    old = {pod.name for pod in world.pods}
    world.advance(60)
    configuration = rescued("default", world.now)
    world.edit(replicas=3)
    world.settle(0)

    finding = finding_with(world, configuration)

    assert {each.name for each in finding.objects} == {configuration.name} | {pod.name for pod in world.pods} - old
    assert len(finding.objects) == 2


def test_a_rescue_of_another_namespace_is_shown_without_our_pods():
    finding = finding_with(running(), rescued("shop", 0))

    assert (len(finding.objects), finding.commands[-1].line) == (1, "kubectl kruise rescue stop -n shop")


def test_a_rescue_that_was_cut_short_says_what_is_not_open():
    finding = finding_with(running(), rescued("shop", 0), ValidatingConfiguration(small_configurations()[1]))

    assert "not opened: vpod.kb.io" in finding.evidence
    assert "rescue start -n shop" in finding.remedy


def test_a_damaged_record_is_a_finding_and_not_a_failure():
    raw = small_configurations()[0]
    raw["metadata"]["annotations"][RECORD_ANNOTATION] = "{"

    assert "is damaged" in finding_with(running(), MutatingConfiguration(raw)).summary


SPREAD = {"apps.kruise.io/matched-workloadspread": '{"name":"zones","subset":"a"}'}
ORDERED = {"apps.kruise.io/container-launch-priority": "Ordered"}


def injected(names):
    return {"kruise.io/sidecarset-injected-list": names}


@pytest.mark.parametrize(
    ("annotations", "containers", "lacking"),
    [
        ({}, "app", ["envoy", "logs"]),
        (SPREAD, "app", ["envoy", "logs"]),
        (injected("mesh"), "app", ["envoy", "logs"]),
        (injected("other"), "app envoy", ["logs"]),
        (SPREAD, "app envoy logs", []),
        (ORDERED, "app envoy logs", ["its launch order"]),
        (injected("mesh"), "app envoy-1 envoy-2 logs", None),
        (injected("other,mesh"), "app envoy", None),
    ],
)
def test_a_pod_is_judged_by_what_it_lacks(annotations, containers, lacking):
    spec = {"selector": {"matchLabels": {"app": "web"}}, "containers": [{"name": "envoy"}, {"name": "logs"}]}
    metadata = {"name": "web", "namespace": "shop", "labels": {"app": "web"}, "annotations": annotations}
    pod = Pod({"metadata": metadata, "spec": {"containers": [{"name": name} for name in containers.split()]}})
    snapshot = Snapshot([pod, SidecarSet({"metadata": {"name": "mesh"}, "spec": spec})])

    assert losses.lacking(Rescue("shop", 0, (), ()), snapshot).get(pod) == lacking


@pytest.mark.parametrize(("evidence", "is_advised"), [([], True), ([ready_manager()], False)])
def test_a_rescue_is_not_advised_where_it_would_be_refused(evidence, is_advised):
    world = running()
    for each in (MutatingConfiguration(pod_webhook()), webhook_endpoints(ready=False), *evidence):
        world.snapshot.put(each)

    (finding,) = report_of(world).findings

    assert (finding.code, "rescue start" in finding.remedy) == ("webhook-unreachable", is_advised)
