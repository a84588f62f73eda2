"""Says which pod the rest of a StatefulSet is waiting for, and what the user should know."""

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.kinds.statefulset.planner.members import FIRST_VERSION_TO_COUNT_PARTITION, Members
from kubectl_kruise.kinds.statefulset.view import RESIZE_GATE
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.availability import wait_for_pods
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.new_pods import pvc_name
from kubectl_kruise.planner.plan import Cause


def wait_for_members(draft: Draft, members: Members) -> None:
    statefulset = members.statefulset
    finished = (pod for pod in members.pods.values() if pod.is_finished and not pod.is_deleting)
    hooked = [pod for pod in finished if hook_wait(pod, statefulset.lifecycle)]
    wait_for_pods(draft, statefulset, [*members.active, *hooked], members.available)
    if going := [pod for pod in members.seated.values() if pod.is_deleting]:
        draft.wait(Cause.NAME_HELD, f"{name_all('pod', going)}: Terminating, and recreated once gone", going)
    if going := [pod for pod in members.surplus.values() if pod.is_deleting]:
        draft.wait(Cause.TERMINATING, f"{name_all('pod', going)}: Terminating", going)


def wait_in_order(draft: Draft, members: Members, blocker: Pod) -> None:
    statefulset = members.statefulset
    others = [pod for pod in members.seated.values() if pod is not blocker and not pod.is_deleting]
    marked = sum(map(statefulset.is_marked_for_deletion, others))
    counts = {
        "create": members.vacancies,
        "replace": sum(pod.is_finished for pod in others),
        "remove": marked + sum(pod is not blocker and not pod.is_deleting for pod in members.surplus.values()),
        "update": 0 if members.strategy.paused else sum(pod is not blocker for pod in members.due),
    }
    work = ", ".join(f"{counted(count, 'pod')} to {verb}" for verb, count in counts.items() if count)
    is_stranded = blocker in members.due and not (blocker.is_ready or blocker.is_finished or draft.touches(blocker))
    if not (work or is_stranded):
        return
    is_leaving = statefulset.ordinal_of(blocker) == max(members.surplus, default=-1)
    reason = f"{work or '1 pod to update'}, but OrderedReady needs pod {blocker.name} "
    reason += "gone first" if is_leaving else "available first"
    if is_stranded and not hook_wait(blocker, statefulset.lifecycle):
        reason += "; a pod that is down is never updated, so delete it once the template is right"
    draft.wait(Cause.ORDINAL, reason, [blocker])


def warn_of_differences(draft: Draft, members: Members) -> None:
    statefulset, manager, partition = members.statefulset, draft.manager, members.strategy.partition
    by_ordinal, by_count = members.partition_as_ordinal, min(partition, members.slots.count)
    is_surely_a_count = manager.is_inspected and manager.possible_versions[0] >= FIRST_VERSION_TO_COUNT_PARTITION
    if by_ordinal != by_count and not (members.strategy.priority or is_surely_a_count):
        draft.warn(
            f"partition {partition} keeps {counted(by_count, 'pod')} old from kruise-manager 1.8 on, and {by_ordinal} "
            f"before; following {'.'.join(map(str, manager.version))} (see --kruise-version)"
        )
    if statefulset.asks_for_resizing and not manager.has(RESIZE_GATE):
        draft.warn(f"spec.volumeClaimUpdateStrategy is ignored: gate {RESIZE_GATE} is off (see --feature-gates)")
    for template in statefulset.pvc_templates:
        if lacking := [pod.name for pod in members.active if pvc_name(template, pod.name) not in pod.pvc_names]:
            name = template["metadata"]["name"]
            draft.warn(f"PVC template {name} is newer than {some_of(lacking)}; a pod gets it only when recreated")
