"""A PersistentVolume."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import VOLUMES


class Volume(Object):
    resource = VOLUMES

    @property
    def reclaim_policy(self) -> str:
        return self.spec.get("persistentVolumeReclaimPolicy") or "Retain"
