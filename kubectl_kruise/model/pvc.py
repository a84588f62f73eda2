"""A PersistentVolumeClaim."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import PVCS

# Holds the UID of the pod that is being deleted with this PVC, so that any later pass can finish or undo the job.
RETIRED_WITH_ANNOTATION = "kubectl-kruise.io/retired-with"
# Why that pod is deleted, for the Event that tells of the PVC.
RETIRED_BECAUSE_ANNOTATION = "kubectl-kruise.io/retired-because"

# PVCs are also filed under their name less its last part, which all PVCs of one PVC template share.
STEM = "stem"


class PVC(Object):
    resource = PVCS

    @property
    def retired_with(self) -> str:
        return self.annotations.get(RETIRED_WITH_ANNOTATION, "")

    @property
    def phase(self) -> str:
        return self.status.get("phase") or "Pending"

    @property
    def requested_size(self) -> str:
        return str(((self.spec.get("resources") or {}).get("requests") or {}).get("storage") or "")

    @property
    def storage_class(self) -> str:
        return self.spec.get("storageClassName") or ""

    @property
    def volume_name(self) -> str:
        return self.spec.get("volumeName") or ""

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield STEM, self.namespace, self.name.rpartition("-")[0]
