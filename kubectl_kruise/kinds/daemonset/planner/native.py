"""How a native DaemonSet stands and what it waits for. Kubernetes runs it, so nothing is written."""

from kubectl_kruise.common.text import name_all
from kubectl_kruise.kinds.daemonset.planner.fleet import DaemonSetPods, is_live
from kubectl_kruise.kinds.daemonset.planner.update import admitted
from kubectl_kruise.kinds.daemonset.planner.waits import report_holds, report_pods
from kubectl_kruise.kinds.daemonset.view import NativeDaemonSet
from kubectl_kruise.model.eligibility import Fit
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause, History


def observe_daemonset(draft: Draft, daemonset: NativeDaemonSet) -> None:
    history = _history(draft, daemonset)
    members = sorted(draft.snapshot.controlled_by(Pod, daemonset), key=lambda pod: pod.name)
    fleet = DaemonSetPods(draft, daemonset, history, {daemonset.revision_key(history.update)}, members)
    draft.replica_status = fleet.replica_status
    chores = {
        "give a pod to": [
            host for host in fleet.eligible if not any(is_live(pod) or pod.is_deleting for pod in host.pods)
        ],
        "remove the pod from": [host for host in fleet.hosts if host.fit is Fit.EXCLUDED and host.present],
        "update": [] if report_holds(draft, fleet) else admitted(draft, fleet),
    }
    for chore, hosts in chores.items():
        if hosts:
            draft.wait(Cause.WORKLOAD, f"kube-controller-manager has yet to {chore} {name_all('node', hosts)}")
    report_pods(draft, fleet)


def _history(draft: Draft, daemonset: NativeDaemonSet) -> History:
    """Its status names no revision: the latest is the highest numbered one that holds the template."""
    version = draft.manager.version
    data = daemonset.revision_data(version)
    revisions = daemonset.revisions(draft.snapshot)
    update = next((each for each in reversed(revisions) if each.holds(data, version)), None)
    if update is None:
        number = revisions[-1].number + 1 if revisions else 1
        metadata = {"name": f"{daemonset.name}-unrecorded", "namespace": daemonset.namespace}
        update = Revision({"metadata": metadata, "revision": number})
        draft.wait(Cause.WORKLOAD, "kube-controller-manager has yet to record the template as a revision")
    return History(tuple(revisions), update, update, daemonset.collision_count)
