"""A SidecarSet's findings. Each is one finding, however many workloads its pods belong to."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.facts import Facts, last_step_at
from kubectl_kruise.diagnose.history import changes
from kubectl_kruise.diagnose.phrases import few, grouped, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.sidecarset.progress import Progress, named, progress_of
from kubectl_kruise.kinds.sidecarset.remedies import replacing, resume, way_out
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.upstream import KRUISE_MANAGER

_PAGE = "sidecars"
_SEE_MANAGER = Command("See kruise-manager's pods", commands.kubectl(KRUISE_MANAGER.namespace, "get", "pods"))


def failing(facts: Facts) -> Iterator[Finding]:
    return failing_sidecars(progress_of(facts))


def failing_sidecars(progress: Progress) -> Iterator[Finding]:
    item, causes, old = progress.item, progress.failing, set(progress.old)
    groups = grouped(causes, lambda pod: (item.sidecar_named(causes[pod].container), causes[pod].reason, pod in old))
    for (sidecar, reason, is_old), pods in groups.items():
        # A ready pod may have just been fixed. Only one of the pods has had its log read.
        shown = max((causes[pod] for pod in pods), key=lambda cause: (not cause.pod.is_ready, len(cause.evidence)))
        advice, ways = way_out(progress, shown, pods)
        owners = len({pod.controller_uid or pod.uid for pod in pods})
        spread = f" of {owners} workloads" if owners > 1 else ""
        lasting = progress.cluster.lasting(min(map(progress.down_since, pods)))
        yield Finding(
            "sidecar-failing",
            Severity.WARNING if reason is Reason.STOPPING else Severity.ERROR,
            f"container {sidecar} of {item} has failed in {named(pods)}{spread} {lasting}",
            [item, *pods],
            f"{ADVICE[reason]} The container comes from {item}, so no change to a workload fixes it. {advice}".strip(),
            [
                *_by_reason(progress, pods),
                *shown.evidence,
                f"its update has stopped: {progress.budget}" if progress.is_out_of_budget and not is_old else "",
            ],
            [*commands_for(shown), *ways],
            _PAGE,
        )


def update_blocked(facts: Facts) -> Iterator[Finding]:
    progress = progress_of(facts)
    item, pods = progress.item, [pod for pod in progress.spenders if progress.is_late(pod)]
    is_blocked = progress.is_out_of_budget and len(pods) >= progress.max_unavailable
    # A larger budget would only spread a sidecar that fails.
    if not is_blocked or any(pod in progress.failing for pod in pods):
        return
    advice, ways = "Allow at least one pod to be unavailable.", []
    if cause := next((progress.causes[pod] for pod in pods if pod in progress.causes), None):
        advice = f"An updated pod that is not ready counts, even if its sidecar is fine. {ADVICE[cause.reason]}"
        ways = commands_for(cause)
    elif pods:
        caution, ways = replacing(pods)
        advice = f"The node has not restarted the sidecar. Check the node, or replace the pod.{caution}"
    line = commands.set_field(item, "spec.updateStrategy.maxUnavailable", len(progress.spenders) + 1)
    yield Finding(
        "sidecar-update-blocked",
        Severity.ERROR,
        f"{item} has updated {len(progress.updated)} of {counted(progress.total, 'pod')} and stopped: "
        f"{progress.budget}",
        [item, *pods],
        advice,
        [*_by_reason(progress, pods), f"still to update: {named(progress.due)}"],
        [*ways, Command("Or go on, one pod at a time", line, restarts="the sidecar in each pod that is not updated")],
        _PAGE,
    )


def not_in_place(facts: Facts) -> Iterator[Finding]:
    progress = progress_of(facts)
    item, pods = progress.item, progress.stranded
    if not pods or item.update_strategy.get("type") == "NotUpdate":
        return

    def difference(pod: Pod) -> str:
        if absent := item.absent_from(pod):
            return f"container {some_of(absent)} was added later"
        if not (revision := progress.revision_in(pod)):
            return ""
        paths = (each["path"] for each in changes(revision, progress.revisions[-1]))
        return f"changed since revision {revision.number}: {some_of([x for x in paths if not x.endswith('.image')])}"

    caution, ways = replacing(pods)
    pinned = f"new pods get {item.pinned_revision}, which injectionStrategy.revision names"
    yield Finding(
        "sidecar-not-in-place",
        Severity.WARNING,
        f"{named(pods)} {verb(pods, 'keeps', 'keep')} the old sidecar of {item}, "
        "because only an image can change in place",
        [item, *pods],
        f"A pod gets the change when it is replaced. Until then it gets no new image either.{caution}",
        [*few([*dict.fromkeys(map(difference, pods))]), pinned if item.pinned_revision else ""],
        [
            Command("See what changed", commands.kruise(item, "history diff")),
            *([] if item.pinned_revision or item.is_injection_paused else ways),
        ],
        _PAGE,
    )


def missing(facts: Facts) -> Iterator[Finding]:
    progress = progress_of(facts)
    item, pods = progress.item, progress.lacking
    if not pods:
        return

    def reason(pod: Pod) -> str:
        if (pod.created_at or 0) <= (item.created_at or 0):
            return "created before the SidecarSet"
        return "created while the SidecarSet did not select it, was paused, or kruise-manager's webhook was not called"

    caution, ways = replacing(pods)
    advice = f"A SidecarSet injects only when a pod is created, so replacing these pods injects it.{caution}"
    if item.is_injection_paused:
        advice = "Injection is paused, so new pods lack it too. Nothing is wrong if this is intended."
        ways = [Command("Inject into new pods", commands.set_field(item, "spec.injectionStrategy.paused", False))]
    absent = [*dict.fromkeys(name for pod in pods for name in item.absent_from(pod))]
    down = [pod for pod in pods if not pod.is_ready]
    yield Finding(
        "sidecar-missing",
        Severity.INFO if item.is_injection_paused else Severity.WARNING,
        f"{named(pods)} {verb(pods, 'lacks', 'lack')} container {some_of(absent)}, "
        f"though {item} selects {verb(pods, 'it', 'them')}",
        [item, *pods],
        advice,
        [
            *(f"{named(group)}: {text}" for text, group in grouped(pods, reason).items()),
            f"not ready, perhaps for lack of it: {named(down)}" if down else "",
        ],
        ways,
        _PAGE,
    )


def hot_upgrade_unfinished(facts: Facts) -> Iterator[Finding]:
    progress = progress_of(facts)
    item = progress.item
    halfway = (pod for pod in progress.matched if item.left_running_in(pod) and pod not in progress.failing)
    pods = [pod for pod in halfway if progress.is_late(pod)]
    if not pods:
        return
    advice, ways = "kruise-manager should have ended it. Check that it is running.", [_SEE_MANAGER]
    if item.standstill:
        advice = f"kruise-manager does not end it, because {item.standstill}."
        ways = [resume(progress)] if item.update_strategy.get("paused") else []
    elif down := [pod for pod in pods if not progress.is_ready(pod)]:
        advice = "The old container is stopped only when every other container of the pod is ready."
        ways = [commands.describe(down[0])]
    yield Finding(
        "sidecar-hot-upgrade-unfinished",
        Severity.WARNING,
        f"both the old and the new sidecar of {item} have run in {named(pods)} "
        f"{facts.cluster.lasting(min(map(progress.changed_at, pods)))}",
        [item, *pods],
        advice,
        [f"container {some_of(item.left_running_in(pods[0]))} still has the old image", *_by_reason(progress, pods)],
        ways,
        _PAGE,
    )


def stalled(facts: Facts) -> Iterator[Finding]:
    progress = progress_of(facts)
    item = progress.item
    steps = (max(progress.changed_at(pod), last_step_at(pod)) for pod in progress.matched)
    if not item.is_observed:
        what, since = "acted on its latest spec", facts.spec_changed_at
    elif progress.due and not (progress.is_out_of_budget or progress.unseen):
        what, since = f"updated {named(progress.due)}, though nothing holds it", max(facts.spec_changed_at, *steps)
    else:
        return
    if facts.cluster.is_overdue(since):
        yield Finding(
            "controller-stalled",
            Severity.ERROR,
            f"{item}: kruise-manager has not {what}, {facts.cluster.lasting(since)}",
            [item],
            "Check that kruise-manager runs, and read its log. A PodUnavailableBudget may be refusing its updates.",
            commands=[_SEE_MANAGER],
        )


def _by_reason(progress: Progress, pods: Sequence[Pod]) -> list[str]:
    groups = grouped(pods, progress.why_down)
    return few([text if len(groups) == 1 else f"{named(group)}: {text}" for text, group in groups.items() if text])
