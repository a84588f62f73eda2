"""A SidecarSet's part in a timeline."""

from collections.abc import Iterator

from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.injection import injected_sidecar_sets, injection_of, sidecars_updated_at
from kubectl_kruise.model.pod import Pod


def pod_entries(pod: Pod) -> Iterator[Entry]:
    for name in sorted(injected_sidecar_sets(pod)):
        if updated_at := sidecars_updated_at(pod, name):
            revision = injection_of(pod, name).revision
            what = f"sidecars of sidecarset/{name} updated" + (revision and f" to revision {revision}")
            yield Entry(updated_at, (repr(pod),), what, "in-place record", EntryStage.UPDATE)
