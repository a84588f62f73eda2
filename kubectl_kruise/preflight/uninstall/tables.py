"""All that an uninstall deletes, and the order in which it does least harm."""

from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose.losses import volume_of
from kubectl_kruise.diagnose.phrases import grouped
from kubectl_kruise.kind_api.summary import Cell, Mood, Section, State
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.preflight.uninstall.cascade import Cascade


def placed(item: Object) -> str:
    return f"{item} in {item.namespace}" if item.namespace else repr(item)


def object_table(cascade: Cascade) -> Section:
    rows: list[list[Cell]] = []
    for root, items in grouped(cascade.objects, cascade.root_of).items():
        pods = [each.name for each in items if isinstance(each, Pod)]
        others = [repr(each) for each in items if each is not root and not isinstance(each, Pod | PVC)]
        rows.append([root.namespace or "-", repr(root), pods or "-", others or "-"])
    entries = [_entry(each, cascade) | {"deletedWith": repr(cascade.root_of(each))} for each in cascade.objects]
    rows.sort(key=lambda row: str(row[:2]))
    return Section("Deleted with the CRDs", ("NAMESPACE", "NAME", "PODS", "ALSO OWNS"), rows, json={"deleted": entries})


def pvc_table(cascade: Cascade) -> Section:
    going = set(cascade.pvcs)

    def row(pvc: PVC) -> tuple[str, State, str]:
        policy = _reclaim_policy(pvc, cascade) or "no volume"
        mood = Mood.DOUBTFUL if policy == "Retain" else Mood.BAD
        return pvc.namespace, State("deleted", mood) if pvc in going else State("kept", Mood.GOOD), policy

    groups = grouped([*cascade.pvcs, *cascade.kept_pvcs], row)
    return Section(
        "PVCs",
        ("NAMESPACE", "PVC IS", "RECLAIM POLICY", "NAMES"),
        [[*key, [pvc.name for pvc in pvcs]] for key, pvcs in groups.items()],
        json={"keptClaims": [_entry(pvc, cascade) for pvc in cascade.kept_pvcs]},
    )


def _reclaim_policy(pvc: PVC, cascade: Cascade) -> str | None:
    volume = volume_of(pvc, cascade.snapshot)
    return volume.reclaim_policy if volume else "unknown" if pvc.volume_name else None


def _entry(item: Object, cascade: Cascade) -> Json:
    group, kind, namespace, name = Identity.of(item)
    entry: Json = {"group": group, "kind": kind, "namespace": namespace or None, "name": name}
    if isinstance(item, PVC):
        entry |= {"volume": item.volume_name or None, "reclaimPolicy": _reclaim_policy(item, cascade)}
    return entry


def safe_order(cascade: Cascade) -> Section:
    roots = [each for each in cascade.objects if cascade.root_of(each) is each]
    finalized = [placed(each) for each in roots if each.finalizers]
    steps = [
        cascade.pvcs and "Keep the data: snapshot the PVCs that would be deleted, or set their volumes to Retain.",
        any(pod.is_active for pod in cascade.pods)
        and "Move the pods to workloads that Kubernetes itself runs, and wait until those are ready.",
        roots
        and "Delete Kruise's objects while its controllers still run."
        + (f" Only they remove the finalizers of {some_of(finalized)}." if finalized else ""),
        roots and "Run this check again, until it passes.",
        "Remove the webhook configurations with the controllers, or first: left behind, they refuse writes to pods.",
        "Delete the CRDs last. 'helm uninstall' deletes them too.",
    ]
    texts = [step for step in steps if isinstance(step, str)]
    notes = [(f"Step {number}", text) for number, text in enumerate(texts, 1)]
    return Section("The safe order", (), (), notes, {"steps": texts})
