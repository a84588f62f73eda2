"""Why a release stands still, holds nothing back, or has left something behind."""

from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.absence import unless_left_out
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.checks import errors_of
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts, facts_of, last_step_at
from kubectl_kruise.diagnose.leaders import is_unattended
from kubectl_kruise.diagnose.phrases import by_reason, few, quoted
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION, hold_patch
from kubectl_kruise.kinds.batchrelease.progress import ReleaseProgress, progress_of
from kubectl_kruise.kinds.batchrelease.references import Reference, aimed_at, control_info_of
from kubectl_kruise.kinds.batchrelease.view import (
    COMPLETED,
    FINALIZING,
    PROGRESSING,
    BatchRelease,
    controlling_release,
)
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.rollout.remedies import approve, cancel
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION, KruiseRollout
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.upstream import KRUISE_ROLLOUT
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.plan import Cause

_OLD_PODS = "the pods on the old template"
_NEW_PODS = "the pods on the new template"


def release_findings(facts: Facts) -> Iterator[Finding]:
    progress = progress_of(facts.workload, facts.snapshot)
    if progress:
        yield from batch_not_ready(facts, progress)
        yield from _hold_lost(progress)
    elif isinstance(facts, WorkloadFacts):
        yield from _rollout_bypassed(facts)
    yield from _stale_control(facts)
    yield from _ending_overdue(facts, progress)
    yield from _canary_left(facts)
    if progress and progress.is_at_gate:
        yield from at_gate(facts, progress)


def owner_of(facts: Facts, part: Part, container: str) -> Owner | None:
    workload = facts.workload
    release = controlling_release(workload, facts.snapshot)
    name = repr(release) if release else "a batch release"
    if part is Part.HOLD and not isinstance(workload, BatchRelease):
        is_held = CONTROL_ANNOTATION in workload.annotations or progress_of(workload, facts.snapshot)
        field = "partition" if facts.waits(Cause.PARTITION) else "pause"
        advice = f"A batch release sets this {field}: advance the release, and leave the {field} alone."
        return Owner(name, advice) if is_held else None
    # An undo would be held back from the pods. A Rollout, though, takes it as its sign to revert.
    if part is Part.TEMPLATE and release and not (release.rollout_name or release.is_ending):
        return Owner(name, "Fix or revert the template.", undo=commands.kruise(workload, "release abort"))
    return None


def batch_not_ready(facts: Facts, progress: ReleaseProgress) -> Iterator[Finding]:
    cluster, driver, release = facts.cluster, progress.driver, progress.release
    if not progress.obstacle:
        return
    own = facts if facts.workload is driver.workload else facts_of(cluster, driver.workload)
    causes = errors_of(own)
    unready = [pod for pod in driver.updated_pods if not pod.is_ready]
    changed_at = max(facts_of(cluster, release).spec_changed_at, own.spec_changed_at)
    # A pod that crashes and is replaced keeps moving, but then the workload has a finding of its own.
    since = changed_at if causes else max([changed_at, *map(last_step_at, driver.updated_pods)])
    if not cluster.is_overdue(since):
        return
    evidence = [f"its cause is {each.code} on {driver.workload}: {each.summary}" for each in causes]
    if facts is not own or not causes:
        evidence += by_reason("pod", unready, lambda pod: cause_for(facts, pod).text, always_named=True)
    if not (causes or unready):
        evidence += _other_causes(own, progress)
    see = Command("See the workload's own findings", commands.kruise(driver.workload, "status"))
    ways = [] if isinstance(driver.workload, Deployment) or facts is own else [see]
    advice = f"{'Fix the pods' if unready else 'Remove what holds the batch back'}, or go back to the old template."
    if unready and not causes:
        cause = cause_for(facts, unready[0])
        advice, ways = ADVICE[cause.reason], [*ways, *commands_for(cause)]
    else:
        ways.append(commands.describe(unready[0] if unready else driver.workload))
    if release.rollout_name and isinstance(driver.workload, Deployment):
        # Another kind has its own finding, which says whether the template is at fault.
        ways += [] if any(_fails_in_a_sidecar(own, pod) for pod in unready) else cancel(own)
    if not release.rollout_name:
        abort = commands.kruise(driver.workload, "release abort")
        ways.append(_updating("Go back to the old template", abort, _NEW_PODS, driver.workload))
    yield Finding(
        "batch-not-ready",
        Severity.ERROR,
        f"{progress.gate}, {cluster.lasting(since)}",
        [release, driver.workload, *unready],
        f"{advice} Leave the workload's hold alone: the release sets it.",
        few(evidence),
        ways,
    )


def _fails_in_a_sidecar(facts: Facts, pod: Pod) -> bool:
    template = facts.workload.spec["template"]["spec"]
    own = {each["name"] for key in ("containers", "initContainers") for each in template.get(key) or ()}
    return cause_for(facts, pod).container not in ("", *own)


def _other_causes(own: Facts, progress: ReleaseProgress) -> Iterator[str]:
    workload = own.workload
    if is_unattended(own):
        yield f"no controller is running {workload}"
    yield from (f"{workload}: {wait.reason}" for wait in own.plan.waits if wait.cause is not Cause.PARTITION)
    if isinstance(workload, Deployment) and workload.release_strategy.get("paused"):
        yield (
            f"Kruise Rollouts paused {workload} in its deployment-strategy annotation when the template changed, "
            "and lifts that only when a release begins; any other template begins one"
        )
    for deployment in (workload, *own.snapshot.controlled_by(Deployment, progress.release)):
        failures = (each for each in deployment.status.get("conditions") or () if each.get("type") == "ReplicaFailure")
        yield from (f"{deployment}: {quoted(each.get('message') or '')}" for each in failures)
    if said := progress.release.status.get("message"):
        yield f"its controller says: {quoted(str(said))}"


def at_gate(facts: Facts, progress: ReleaseProgress) -> Iterator[Finding]:
    workload, rollout = progress.driver.workload, progress.rollout
    if not progress.release.rollout_name:
        is_last = progress.index + 1 == len(progress.batches)
        promote = commands.kruise(workload, "release promote", "--to", "end" if is_last else str(progress.index + 2))
        ways = [
            _updating("Finish" if is_last else "Open the next batch", promote, _OLD_PODS, workload),
            _updating("Go back", commands.kruise(workload, "release abort"), _NEW_PODS, workload),
        ]
    elif rollout and progress.awaits_approval:
        ways = [approve(rollout, facts_of(facts.cluster, workload))]
    else:
        return
    advice = "Nothing is wrong. Go on once you have checked the pods of this batch."
    yield Finding("update-paused", Severity.INFO, progress.gate, [progress.release, workload], advice, (), ways)


def _updating(purpose: str, line: str, pods: str, workload: Managed | None) -> Command:
    if workload is None:
        return Command(purpose, line, f"{pods}, and perhaps their PVCs")
    if not (isinstance(workload, Workload) and workload.risks_pvcs):
        return Command(purpose, line, restarts=pods)
    # A strategy that cannot be read has a finding of its own, and promises to spare no pod.
    with suppress(InvalidField):
        if workload.update_policy is not UpdatePolicy.RECREATE:
            pods += " that are not updated in place"
    return Command(purpose, line, f"{pods}, with their PVCs")


def _hold(workload: Object) -> Command:
    return Command("Hold the pods that are still old", commands.patch([workload], hold_patch(workload.raw)))


def _hold_lost(progress: ReleaseProgress) -> Iterator[Finding]:
    driver, release = progress.driver, progress.release
    last_open = release.plan.last_open
    if release.phase != PROGRESSING or release.is_ending or last_open is None or not driver.desired:
        return
    if not driver.is_holding(last_open):
        yield Finding(
            "release-bypassed",
            Severity.WARNING,
            f"{driver.workload} no longer holds back the pods beyond batch {last_open + 1} of {release}",
            [driver.workload, release],
            "Hold it again. Keep deployment tools from overwriting the fields that a release sets.",
            [f"the batch allows {counted(driver.wanted(last_open), 'updated pod')}, and there are {driver.updated}"],
            [_hold(driver.workload)],
        )


def _rollout_bypassed(facts: WorkloadFacts) -> Iterator[Finding]:
    workload = facts.workload
    is_in_progress = workload.annotations.get(IN_PROGRESS_ANNOTATION) or controlling_release(workload, facts.snapshot)
    if is_in_progress or not facts.has_updates_due or facts.waits(Cause.PAUSED):
        return
    rollouts = aimed_at(KruiseRollout, facts.snapshot, workload.namespace, Reference.to(workload))
    for rollout in [each for each in rollouts if each.is_enabled and not each.is_releasing][:1]:
        has_id = workload.annotations.get("rollouts.kruise.io/rollout-id")
        yield Finding(
            "release-bypassed",
            Severity.WARNING,
            f"{workload} is updating its pods outside the batches of {rollout}",
            [workload, rollout],
            "Hold it. Create the Rollout before the change, and keep deployment tools from overwriting its fields.",
            [
                f"{len(facts.replica_status.updated)} of {facts.replica_status.desired} pods are updated, "
                "with no release",
                "its rollout-id annotation is set, and a release begins only when that changes" if has_id else "",
            ],
            [_hold(workload)],
        )


def _stale_control(facts: Facts) -> Iterator[Finding]:
    workload, controlling = facts.workload, control_info_of(facts.workload)
    if controlling is None or not facts.cluster.knows(BatchRelease) or controlling_release(workload, facts.snapshot):
        return
    if isinstance(workload, Deployment) and workload.is_paused:
        # It is either in a Rollout's next release, or has a finding for being left paused.
        return
    is_frozen = bool(facts.waits(Cause.PARTITION, Cause.PAUSED))
    finding = Finding(
        "release-leftover",
        Severity.ERROR if is_frozen else Severity.WARNING,
        f"{workload} is still controlled by batchrelease/{controlling.name}, which no longer exists",
        [workload],
        "Settle the template first: lifting the hold lets every pod update to it. A new release takes control.",
        ["its pods are held, and nothing will let them go" if is_frozen else ""],
        [
            commands.see_change(workload),
            Command(
                "Remove the release's control annotation", commands.on([workload], "annotate", f"{CONTROL_ANNOTATION}-")
            ),
        ],
    )
    yield unless_left_out(facts.cluster, finding, BatchRelease)


def _ending_overdue(facts: Facts, progress: ReleaseProgress | None) -> Iterator[Finding]:
    cluster, subject = facts.cluster, facts.workload
    release = subject if isinstance(subject, BatchRelease) else progress.release if progress else None
    target = subject.target if isinstance(subject, BatchRelease) else Reference.to(subject)
    owners = aimed_at(KruiseRollout, facts.snapshot, subject.namespace, target)
    for item in filter(None, (release, *owners)):
        if item.is_deleting and item.finalizers:
            since, state = item.deleted_at, f"has been held in deletion by {', '.join(item.finalizers)}"
        elif release and item is release and release.phase == FINALIZING:
            moved_at = map(last_step_at, progress.driver.pods if progress else ())
            since, state = max([facts_of(cluster, release).spec_changed_at, *moved_at]), "has been finalizing"
        else:
            continue
        if not cluster.is_overdue(since):
            continue
        if release and item is release and not release.rollout_name:
            waits = [wait.reason for wait in facts_of(cluster, release).plan.waits]
            line = commands.kruise(release, "reconcile", "--until-settled")
            way = _updating("Let it clean up", line, _OLD_PODS, progress.driver.workload if progress else None)
        else:
            waits, way = [], Command("See its controller", commands.kubectl(KRUISE_ROLLOUT.namespace, "get", "pods"))
        advice = "Get a controller to finish it. Stripping the finalizer would skip the cleanup, and leave the hold."
        summary = f"{item} {state} {cluster.lasting(since)}"
        yield Finding("release-leftover", Severity.ERROR, summary, [item], advice, waits, [way])


def _canary_left(facts: Facts) -> Iterator[Finding]:
    release = facts.workload
    if not isinstance(release, BatchRelease) or release.phase != COMPLETED or release.rollout_name:
        return
    if canaries := [each for each in facts.snapshot.controlled_by(Deployment, release) if not each.is_deleting]:
        yield Finding(
            "release-leftover",
            Severity.WARNING,
            f"the release is complete, but {name_all('canary', canaries)} still runs",
            [release, *canaries],
            "The garbage collector removes a canary once its release is deleted.",
            commands=[Command("Delete the release", commands.on([release], "delete"), "the pods of the canary")],
        )
