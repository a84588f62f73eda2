"""Why a Deployment's update does not end."""

from collections.abc import Iterator

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import grouped, verb
from kubectl_kruise.diagnose.remedies import is_explained_by_owner
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kinds.batchrelease.progress import progress_of
from kubectl_kruise.kinds.deployment.summary import is_late
from kubectl_kruise.kinds.deployment.view import Deployment


def new_pods_unhealthy(facts: Facts) -> Iterator[Finding]:
    item, snapshot = facts.workload, facts.snapshot
    assert isinstance(item, Deployment)
    progress, new = progress_of(item, snapshot), [pod for pod in item.pods(snapshot, updated=True) if pod.is_active]
    has_old_pods = any(pod.is_active for pod in item.pods(snapshot, updated=False))
    is_serving = any(pod.is_ready and not is_late(facts, pod) for pod in new)
    # An open batch has its own finding. With no update under way, a few bad pods only degrade it.
    if (progress and progress.obstacle) or (not has_old_pods and is_serving):
        return
    late = sorted((pod for pod in new if is_late(facts, pod)), key=lambda pod: pod.name)
    late = [pod for pod in late if not is_explained_by_owner(facts, cause_for(facts, pod))]
    for reason, pods in grouped(late, lambda pod: cause_for(facts, pod).reason).items():
        cause = cause_for(facts, pods[0])
        summary = f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} not become ready"
        evidence = [cause.text, *cause.evidence]
        yield Finding(
            "new-pods-unhealthy", Severity.ERROR, summary, pods, ADVICE[reason], evidence, commands_for(cause)
        )
