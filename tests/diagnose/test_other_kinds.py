"""The report engine, with a kind that it has never heard of."""

import pytest

from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.kind import Check, Influence, Kind
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kind_api.registry import KindEntry, Registry
from kubectl_kruise.kind_api.summary import Child, Counts, Mood, Section, State, Summary, Verdict
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.render.status.changes import Changes
from kubectl_kruise.render.status.document import status_json
from kubectl_kruise.render.status.live import frame
from kubectl_kruise.render.status.text import status_text
from kubectl_kruise.render.style import Style
from tests.support.evidence import running
from tests.support.manifests import new_image


class Gate(Managed):
    resource = Resource("example.io", "v1", "gates", "Gate", namespaced=False)


def gate(name="front", **status):
    return Gate({"metadata": {"name": name, "uid": name}, "status": status})


def summarize(facts):
    status = facts.workload.status
    return Summary(
        Verdict(status.get("verdict", "Healthy")),
        "1 of 2 doors open",
        Counts(2, 1, 2),
        waits=["a key"],
        children=[Child("door/a", State("Shut", Mood.BAD), "rusty")],
        sections=[Section("Steps", ("STEP", "STATE"), [("1", State("Done", Mood.GOOD))], [("Next", "none")])],
    )


def jammed(facts):
    if facts.workload.status.get("isJammed"):
        named = [*filter(None, [facts.snapshot.get(CloneSet, "default", facts.workload.status.get("on"))])]
        yield Finding("gate-jammed", Severity.ERROR, "it is jammed", [facts.workload, *named], "Oil it.", page="gates")


def owner_of(facts, part, container):
    if part is Part.HOLD and facts.actors(Gate):
        return Owner("gate/front", "Open the gate.", [Command("Open it", "kubectl open")])
    return None


BARE = Kind(Gate)
FULL = Kind(
    Gate,
    summarize=summarize,
    checks=(Check(jammed),),
    acts_on=lambda item, snapshot: snapshot.all(CloneSet),
    influence=Influence(owner_of=owner_of),
)


def report_on(world, gates, selected, kind="FULL"):
    for each in gates:
        world.snapshot.put(each)
    kinds = Registry(*KINDS.entries, KindEntry(Gate.resource, ("gate",), f"{__name__}:{kind}"))
    return examine(selected, world.snapshot, Context(world.now, kinds=kinds))


def test_a_kind_with_no_summary_is_unknown_and_shows_its_phase_and_conditions():
    item = gate(phase="Ajar", conditions=[{"type": "Oiled", "status": "False", "message": "no oil"}])
    assert status_text(report_on(running(), [item], [item], "BARE"), Style()) == (
        "? Unknown  gate/front: the health of this kind is not checked; its phase is Ajar\n\n"
        "Note: condition Oiled is False: no oil"
    )


def test_a_summary_is_in_every_output():
    item = gate(verdict="Held")
    report = report_on(running(), [item], [item])
    screen = (
        "‖ Held  gate/front: 1 of 2 doors open\n\nWaiting: a key\n\n"
        "Steps\n  STEP  STATE\n  1     Done\n  Next: none\n\n"
        "  NAME    STATUS  DETAIL\n  door/a  Shut    rusty"
    )
    assert status_text(report, Style()) == screen
    assert screen in "\n".join(frame(report, Style(width=100), 40))
    assert Changes().lines(report)[0].endswith("Z gate/front: Held, 1 of 2 doors open; waiting: a key")
    document = status_json(report)
    assert (document["workloads"], document["resources"]) == (
        [],
        [
            {
                "kind": "Gate",
                "namespace": "",
                "name": "front",
                "verdict": "Held",
                "summary": "1 of 2 doors open",
                "findings": [],
            }
        ],
    )


@pytest.mark.parametrize(
    ("status", "verdict", "fails"),
    [
        ({"verdict": "Completed"}, "Completed", False),
        ({"verdict": "Failed"}, "Failed", True),
        ({"isJammed": True}, "Stuck", True),
    ],
)
def test_a_failure_or_an_error_fails_the_check(status, verdict, fails):
    item = gate(**status)
    report = report_on(running(), [item], [item])
    assert (report.resources[0].verdict.value, report.has_errors) == (verdict, fails)


def test_it_is_shown_once_beside_its_workload():
    world, item = running(), gate()
    for selected in ([world.workload], [item, world.workload]):
        assert [each.workload for each in report_on(world, [item], selected).objects] == [world.workload, item]


@pytest.mark.parametrize(("jammed_on", "pages"), [("web", ["docs/symptoms/gates.md#gate-jammed"]), ("other", [])])
def test_the_status_of_a_workload_has_only_those_findings_of_others_that_concern_it(jammed_on, pages):
    world = running()
    report = report_on(world, [gate(isJammed=True, on=jammed_on)], [world.workload])
    assert [finding.docs for finding in report.all_findings] == pages


def test_a_malformed_object_is_unknown_and_the_others_are_reported():
    world, item = running(), gate(conditions=["oiled"])
    report = report_on(world, [item], [world.workload, item], "BARE")
    assert [(each.verdict.value, each.is_complete) for each in report.objects] == [
        ("Healthy", True),
        ("Unknown", False),
    ]
    assert "gate/front: not checked" in status_text(report, Style())


@pytest.mark.parametrize("hold", [{"partition": 1}, {"paused": True}])
def test_the_remedy_for_a_hold_goes_to_its_owner(hold):
    world = running()
    world.edit(new_image("shop:2", updateStrategy=hold))
    world.settle()
    [finding] = report_on(world, [gate()], [world.workload]).all_findings
    assert (finding.advice, finding.commands[-1].line) == ("Open the gate.", "kubectl open")
    assert "kubectl patch" not in finding.remedy
