"""What `rescue start` and `rescue stop` print."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose.rescue import Rescue
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.rescue.patches import RescueScope, WebhookChange
from kubectl_kruise.rescue.losses import lacking, losses


def proposal(scope: RescueScope, changes: Sequence[WebhookChange], snapshot: Snapshot) -> Iterator[str]:
    names = ", ".join(name for change in changes for name in change.webhooks)
    yield f"Namespace {scope.namespace} would bypass these webhooks of kruise-manager: {names}"
    yield "Its pods, whichever controller makes them, would go without:"
    yield from (f"  - {loss}" for loss in losses(scope, snapshot))
    yield "  - container launch order, and all else that the manager adds to a new pod"
    yield "A pod gets what it missed at creation only by being replaced."
    if scope.includes_workloads:
        yield "Edits to its workloads would get no validation, no defaults and no deletion protection."
        yield "Patch a template rather than replace it: one that loses its defaults recreates its pods."


def outcome(change: WebhookChange, verb: str, *, dry_run: bool) -> str:
    what = f"{verb} {', '.join(change.webhooks)}" if change.webhooks else "had been reverted; record removed"
    return f"{change.configuration!r} {what}{' (dry run)' if dry_run else ''}"


def aftermath(rescue: Rescue, snapshot: Snapshot) -> Iterator[str]:
    if Pod in snapshot.unknown:
        yield f"Pods created since then may lack sidecars, but which they are is unknown: {snapshot.unknown[Pod]}"
        return
    pods = lacking(rescue, snapshot)
    if not pods:
        yield "No pod remains that was created under the rescue."
        return
    yield f"{counted(len(pods), 'pod')} created since the rescue began:"
    otherwise = "may lack sidecars" if SidecarSet in snapshot.unknown else "has every expected sidecar"
    for pod, names in pods.items():
        yield f"  {pod!r} " + (f"lacks {', '.join(names)}" if names else otherwise)
    yield "Keep this list. Once kruise-manager is back, replace those that need sidecars, spreading or launch order."
    if any(pod.pvc_names for pod in pods):
        yield "Some mount PVCs, and a CloneSet may delete a pod's PVCs with it: check before you replace them."
