"""Updates that wait for something which was not seen, rather than recreate a pod."""

from collections.abc import Iterator

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import loss_with
from kubectl_kruise.diagnose.phrases import few, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.upstream import KRUISE_DAEMON
from kubectl_kruise.planner.in_place.qualify import RESIZE_GATE
from kubectl_kruise.planner.plan import Cause


def daemon_report(facts: WorkloadFacts) -> Iterator[Finding]:
    pods, evidence = _overdue(facts, Cause.DAEMON_REPORT)
    if not pods:
        return
    workload, is_absent = facts.workload, facts.cluster.context.manager.is_daemon_absent
    look = commands.kubectl("", "get", "daemonsets.apps", "-A", f"--field-selector=metadata.name={KRUISE_DAEMON}")
    yield Finding(
        "inplace-unconfirmed",
        Severity.ERROR,
        f"{name_all('pod', pods)} {verb(pods, 'waits', 'wait')} for kruise-daemon, which alone restarts a container "
        "for a changed env",
        [*pods, workload],
        f"{'Install kruise-daemon' if is_absent else 'Get kruise-daemon running on the node'}, and the update goes on "
        "in place. Or revert that label or annotation, or delete each old pod yourself.",
        [*evidence, f"no namespace has a DaemonSet named {KRUISE_DAEMON}" if is_absent else ""],
        [
            *([] if is_absent else [Command("See whether kruise-daemon is installed and ready", look)]),
            commands.see_change(workload),
            Command("Replace the pod", commands.on(pods[:1], "delete"), loss_with(facts, pods[:1])),
        ],
    )


def resize_gate(facts: WorkloadFacts) -> Iterator[Finding]:
    pods, evidence = _overdue(facts, Cause.GATE_UNKNOWN)
    if not pods:
        return
    forecasts = [
        Command(
            f"See what is due with the gate {word}",
            commands.kruise(facts.workload, "reconcile", "--dry-run", f"--feature-gates={RESIZE_GATE}={value}"),
        )
        for word, value in (("on", "true"), ("off", "false"))
    ]
    yield Finding(
        "inplace-not-possible",
        Severity.ERROR,
        f"cannot tell whether {name_all('pod', pods)} can be resized in place",
        [facts.workload, *pods],
        "Give reconcile the gate as kruise-manager has it, or the right to read the manager's Deployment.",
        evidence,
        forecasts,
    )


def _overdue(facts: WorkloadFacts, cause: Cause) -> tuple[list[Pod], list[str]]:
    waits = [wait for wait in facts.waits(cause) if facts.is_quiet]
    pods = [item for wait in waits for item in wait.objects if isinstance(item, Pod)]
    return pods, few([wait.reason for wait in waits])
