"""How a ContainerRecreateRequest is doing."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.absence import doubt_of_absence
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.kind_api.summary import Child, Mood, State, Summary, Verdict
from kubectl_kruise.kinds import jobs
from kubectl_kruise.kinds.containerrecreaterequest.kind import POD
from kubectl_kruise.kinds.targets import workloads_with
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot

_MOODS = {"Succeeded": Mood.GOOD, "Failed": Mood.BAD}


def workloads_of(request: Managed, snapshot: Snapshot) -> list[Managed]:
    return workloads_with(POD.among(snapshot, request), snapshot)


def _states(request: Managed) -> dict[str, Json]:
    stated = {each.get("name"): each for each in request.status.get("containerRecreateStates") or ()}
    return {each.get("name"): stated.get(each.get("name"), {}) for each in request.spec.get("containers") or ()}


def _verdict(request: Managed) -> Verdict:
    """Its phase is Completed also when it was given up."""
    if request.status.get("phase") != "Completed":
        return Verdict.PROGRESSING
    is_done = all(each.get("phase") == "Succeeded" for each in _states(request).values())
    return Verdict.COMPLETED if is_done else Verdict.FAILED


def summarize(facts: Facts) -> Summary:
    request = facts.workload
    states = _states(request)
    phases = {name: each.get("phase") or "Pending" for name, each in states.items()}
    done = [*phases.values()].count("Succeeded")
    rows = [
        Child(f"container {name}", State(phase, _MOODS.get(phase, Mood.BUSY)), states[name].get("message") or "")
        for name, phase in phases.items()
    ]
    reason = f"{done} of {counted(len(states), 'container')} of pod {request.spec.get('podName')} recreated"
    return Summary(_verdict(request), reason, children=rows)


def findings(facts: Facts) -> Iterator[Finding]:
    request, verdict = facts.workload, _verdict(facts.workload)
    if verdict is Verdict.COMPLETED or not (verdict is Verdict.FAILED or facts.cluster.is_overdue(request.created_at)):
        return
    pods: list[Pod] = POD.among(facts.snapshot, request)
    node = request.labels.get("crr.apps.kruise.io/node-name") or next((pod.node_name for pod in pods), "")
    where = f"pod {request.spec.get('podName')}" + (f" on node {node}" if node else "")
    states = _states(request)
    said = [quoted(each.get("message") or "") for each in (request.status, *states.values())]
    advice, ways = "kruise-daemon on that node does the work: check that it is running.", [jobs.see_daemon(node)]
    if not pods and facts.cluster.knows(Pod):
        doubt = doubt_of_absence(facts.cluster, Pod)
        advice, ways = f"{doubt}the pod is gone, so there is nothing to recreate.".capitalize(), []
    elif pods and states and any(states.values()) and not pods[0].has_ready_condition:
        cause = cause_for(facts, pods[0])
        advice, ways, said = ADVICE[cause.reason], commands_for(cause), [*said, cause.text]
    if verdict is Verdict.FAILED:
        # It is history, so it does not count against the pod's workload.
        advice += " A request is not tried again: delete it, and create another if you still need it."
        ways = ways or [commands.describe(request)]
        yield jobs.failed(f"not every container of {where} was recreated", [request], advice, said, *ways)
    else:
        summary = f"it has waited for {where} {facts.cluster.lasting(request.created_at)}"
        yield jobs.stuck(summary, [request, *pods], advice, said, *ways)
