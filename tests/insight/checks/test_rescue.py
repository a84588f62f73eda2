from kubectl_kruise.model.rescue.record import RECORD_ANNOTATION
from kubectl_kruise.model.webhooks import MutatingConfiguration, ValidatingConfiguration
from tests.support.evidence import report_of, running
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
