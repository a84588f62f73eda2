"""A Deployment's part in a timeline. Its revisions are its ReplicaSets."""

from collections.abc import Iterator

from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import differences, format_path


def entries(deployment: Deployment, snapshot: Snapshot) -> Iterator[Entry]:
    label = (repr(deployment),)
    replica_sets = sorted(deployment.replica_sets(snapshot), key=lambda each: (each.created_at or 0, each.number))
    for previous, each in zip([None, *replica_sets], replica_sets, strict=False):
        paths = differences(previous.template, each.template) if previous else ()
        what = f"rollout began, to {each}" if previous else f"{each} recorded"
        yield Entry(
            each.created_at, label, what, "revision", EntryStage.REVISION, detail=some_of([*map(format_path, paths)])
        )
        if each.annotations.get("deployment.kubernetes.io/revision-history"):
            yield Entry(None, label, f"went back to {each}, as revision {each.number}", "revision", EntryStage.REVISION)
