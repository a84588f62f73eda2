"""PVCs that went a short while ago, of which nothing else in a report would tell."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.controller_events import DELETED_PVC, OWN_REPORTER, PodVerb, pod_write
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.new_pods import pvc_name

_RECENT_SECONDS = 3600


def pvcs_deleted(facts: WorkloadFacts) -> Iterator[Finding]:
    workload, snapshot = facts.workload, facts.snapshot
    recorded: dict[str, float] = {}
    inferred: dict[str, float] = {}
    for event in reversed(events_about(workload, snapshot)) if workload.deletes_pvcs else ():
        time, write = event.last_seen_at, pod_write(event)
        if facts.cluster.context.now - time > _RECENT_SECONDS:
            continue
        if event.reason == DELETED_PVC and (name := event.related.get("name")):
            pvc = snapshot.get(PVC, workload.namespace, name)
            if pvc is None or pvc.is_deleting or pvc.uid != event.related.get("uid"):
                recorded[name] = time
        elif write and write.verb is PodVerb.DELETE and event.reporter != OWN_REPORTER:
            # kruise-manager tells only of the pod.
            for name in (pvc_name(template, write.pod) for template in workload.pvc_templates):
                pvc = snapshot.get(PVC, workload.namespace, name)
                if pvc is None or (pvc.created_at or 0) > time:
                    inferred[name] = time
    if lost := inferred | recorded:
        age = facts.cluster.age(max(lost.values()))
        doubt = "inferred from the deletion of their pods, and the PVC templates" if lost.keys() - recorded else ""
        yield Finding(
            "pvc-deleted",
            Severity.INFO,
            f"{counted(len(lost), 'PVC')} went within the last hour, most recently {age} ago: {some_of(sorted(lost))}",
            [workload],
            "If that was not meant, act soon: Events expire, and the volumes may still be there.",
            [doubt],
            [Command("See why, and whether the data survives", commands.kruise(workload, "timeline"))],
        )
