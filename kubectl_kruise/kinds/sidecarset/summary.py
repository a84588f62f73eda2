"""How a SidecarSet is doing. Where some of its pods could not be read, the counts are those of its status."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.summary import Child, Counts, Mood, Section, State, Summary, Verdict
from kubectl_kruise.kinds.sidecarset.progress import Progress, named, placed, progress_of
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pod import Pod


def summarize(facts: Facts) -> Summary:
    progress = progress_of(facts)
    item, pods = progress.item, [*progress.injected, *progress.lacking]
    children = [_child(progress, pod) for pod in pods]
    if "matchedPods" not in item.status:
        return Summary(Verdict.UNKNOWN, "kruise-manager has not counted its pods", children=children)
    total = len(progress.injected) + progress.unseen
    # The status lags behind the pods, forever if the manager is down.
    ready, updated = total - sum(not progress.is_ready(pod) for pod in progress.injected), len(progress.updated)
    if progress.unseen:
        ready, updated = min(ready, item.status.get("readyPods") or 0), item.status.get("updatedPods") or 0
    counts = Counts(total, ready, updated, are_reported=bool(progress.unseen))
    reason = f"{ready} of {counted(total, 'pod')} ready, {updated} updated" if total else "it is in no pod"
    verdict, why = _verdict(progress, counts)
    cleared = [
        pod for pod in progress.injected if not progress.is_ready(pod) and progress.is_down_for_another_cause(pod)
    ]
    if cleared and not progress.is_out_of_budget:
        reason += f"; the cause in {named(cleared)} is not its sidecar"
    return Summary(
        verdict,
        f"{reason}; {why}" if why else reason,
        counts,
        notices=[*_notices(progress)],
        children=children,
        sections=[_containers(progress)],
    )


def _verdict(progress: Progress, counts: Counts) -> tuple[Verdict, str]:
    item = progress.item
    down = [pod for pod in progress.injected if not progress.is_ready(pod)]
    why = progress.budget if progress.is_out_of_budget else ""
    if progress.failing:
        return Verdict.DEGRADED, f"its sidecar fails in {counted(len(progress.failing), 'pod')}"
    if (unseen := counts.desired - counts.available - len(down)) > 0:
        return Verdict.DEGRADED, f"{counted(unseen, 'pod')} that could not be read may be holding it"
    # An app's own fault is its workload's to report, unless it holds up this update.
    down = [pod for pod in down if why or not progress.is_down_for_another_cause(pod)]
    if any(map(progress.is_late, down)):
        return Verdict.DEGRADED, why or f"not ready: {named(down)}"
    if progress.lacking and not item.is_injection_paused:
        return Verdict.DEGRADED, f"it is missing from {counted(len(progress.lacking), 'pod')}"
    if not item.is_observed:
        return Verdict.PROGRESSING, "kruise-manager has not acted on its latest spec"
    if halfway := [pod for pod in progress.matched if item.left_running_in(pod)]:
        verdict = Verdict.DEGRADED if any(map(progress.is_late, halfway)) else Verdict.PROGRESSING
        return verdict, f"a hot upgrade is under way in {counted(len(halfway), 'pod')}"
    if down:
        return Verdict.PROGRESSING, why
    if counts.updated < counts.desired:
        return _held(progress, counts)
    if not progress.cluster.knows(Pod):
        return Verdict.UNKNOWN, "its pods could not be read"
    return (Verdict.HELD, "injection is paused") if item.is_injection_paused else (Verdict.HEALTHY, "")


def _held(progress: Progress, counts: Counts) -> tuple[Verdict, str]:
    item = progress.item
    if item.standstill:
        return Verdict.HELD, item.standstill
    if progress.due and not progress.unseen:
        return Verdict.PROGRESSING, ""
    if progress.stranded:
        return Verdict.HELD, "only an image can change in place, so pods get this change when they are recreated"
    left = counts.desired - counts.updated if progress.unseen else len(progress.waiting)
    if 0 < left <= progress.partition:
        return Verdict.HELD, f"partition {item.amount('partition', 0)} holds the rest"
    if progress.unseen:
        return Verdict.UNKNOWN, "without all of its pods, it is unknown whether the update goes on"
    return Verdict.HELD, f"updateStrategy.selector ({item.update_selector}) holds the rest"


def _notices(progress: Progress) -> Iterator[str]:
    item, snapshot = progress.item, progress.snapshot
    unread = snapshot.unknown.get(Pod) or snapshot.unknown_elsewhere.get(Pod)
    if progress.unseen:
        unseen = f"{progress.unseen} of its {progress.total} pods were not read, so the counts are from its status"
        yield f"{unseen}: {unread}" if unread else unseen
    elif unread:
        yield f"pods that lack it may be among those that could not be read: {unread}"
    if item.needs_namespace_labels and Namespace in snapshot.unknown:
        yield "without the labels of namespaces, it is unknown whether any pod lacks it"
    if pods := progress.with_old_inits:
        names = some_of(item.old_inits_in(pods[0]))
        yield f"init container {names} has an older image in {named(pods)}; only new pods get the present one"
    if item.pinned_revision:
        yield f"new pods get {item.pinned_revision}, which injectionStrategy.revision names"


def _containers(progress: Progress) -> Section:
    item = progress.item
    rows = [[each.get("name", ""), each.get("image", ""), "new pods only"] for each in item.init_containers]
    for each in item.containers:
        how = "hot upgrade" if each["name"] in item.empty_images else "restart in place"
        rows.append([", ".join(item.names_in_pod(each["name"])), each.get("image", ""), how])
    return Section("The SidecarSet injects:", ("CONTAINER", "IMAGE", "UPDATE"), rows)


def _child(progress: Progress, pod: Pod) -> Child:
    item, name = progress.item, f"pod {placed(pod)}"
    if not item.is_in(pod):
        return Child(name, State("NotInjected", Mood.DOUBTFUL))
    version = "updated" if item.counts(pod) and item.has_updated(pod) else "old"
    detail = f"{version}: {some_of([*item.images_in(pod).values()])}".removesuffix(": ")
    if why := progress.why_down(pod):
        return Child(name, State("NotReady", Mood.BAD if progress.is_late(pod) else Mood.BUSY), f"{detail}; {why}")
    return Child(name, State("Ready", Mood.GOOD), detail)
