"""Pods that kruise-manager does not watch, because their owner reference has another API version than its own."""

from collections.abc import Iterable, Iterator

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.leaders import is_led_by_upstream
from kubectl_kruise.kind_api.crds import FIRST_VERSION_WITH_BETA_DAEMONSET
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.manager import KruiseVersion, format_version
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.workload import Workload


def pods_unnoticed(facts: WorkloadFacts) -> Iterator[Finding]:
    manager = facts.cluster.context.manager
    if is_led_by_upstream(facts) and manager.is_inspected and not manager.unknown_version:
        # Every cluster that was upgraded has such pods, and they do no harm until one of them goes.
        severity = Severity.WARNING if facts.has_updates_due else Severity.INFO
        yield from unnoticed_by(manager.version, facts.workload, facts.owned, severity, "Before the next rollout")


def unnoticed_by(
    version: KruiseVersion, daemonset: Workload, pods: Iterable[Pod], severity: Severity, when: str
) -> Iterator[Finding]:
    watched = f"{daemonset.resource.group}/{'v1beta1' if version >= FIRST_VERSION_WITH_BETA_DAEMONSET else 'v1alpha1'}"
    missed = [pod for pod in pods if pod.is_active and (pod.controller_reference or {}).get("apiVersion") != watched]
    if not missed:
        return
    # The patch merges by UID. For another owner's pod it makes half a reference, which the API server refuses.
    body = commands.compact({"metadata": {"ownerReferences": [{"uid": daemonset.uid, "apiVersion": watched}]}})
    listing = commands.kubectl(daemonset.namespace, "get", "pods", "-l", str(daemonset.selector), "-o", "name")
    patching = commands.kubectl(daemonset.namespace, "patch", "-p", body)
    yield Finding(
        "pods-unnoticed",
        severity,
        f"Kruise {format_version(version)} does not watch {name_all('pod', missed)} of {daemonset!r}, "
        "so one that is deleted or evicted is not replaced at once",
        [daemonset, *missed],
        f"{when}, correct their owner references. If a node is without its pod already, restart kruise-manager.",
        [f"it watches only pods whose owner reference says {watched}"],
        [Command("Correct the owner references", f"{listing} | xargs {patching}")],
        page="nothing-reacts",
    )
