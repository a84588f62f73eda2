"""The provisioner of the default storage class. A volume is a folder, and belongs to the node of its first pod."""

import shutil
import threading
import time
from contextlib import suppress

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.model.resources import PVCS, STORAGE_CLASSES, VOLUMES

_PROVISIONER = "example.com/folder"


class Provisioner:
    """It serves every storage class that names it, and honours the reclaim policy."""

    def __init__(self, client, folder):
        self._client = client
        self._folder = folder
        default = {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        fields = {"provisioner": _PROVISIONER, "volumeBindingMode": "WaitForFirstConsumer"}
        client.create(STORAGE_CLASSES, None, {"metadata": default, **fields})
        threading.Thread(target=self._run, daemon=True).start()

    def folder_of(self, volume):
        """Where a PersistentVolume keeps its data."""
        return self._folder / volume

    def _run(self):
        while True:
            # Whatever failed is tried again in the next round.
            with suppress(UserError):
                self._provision_and_reclaim()
            time.sleep(0.5)

    def _provision_and_reclaim(self):
        volumes = {each["metadata"]["name"]: each for each in self._client.list(VOLUMES, None).items}
        for pvc in self._client.list(PVCS, None).items:
            name = f"pvc-{pvc['metadata']['uid']}"
            if name not in volumes and (node := _waiting_node(pvc)):
                self._provision(name, pvc, node)
        for name, volume in volumes.items():
            state = volume["status"].get("phase"), volume["spec"]["persistentVolumeReclaimPolicy"]
            if state == ("Released", "Delete"):
                shutil.rmtree(self.folder_of(name), ignore_errors=True)
                self._client.delete(VOLUMES, None, name, uid=volume["metadata"]["uid"])

    def _provision(self, name, pvc, node):
        wanted = pvc["spec"]
        storage_class = self._client.get(STORAGE_CLASSES, None, wanted["storageClassName"])
        on_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
        spec = {
            "capacity": wanted["resources"]["requests"],
            "accessModes": wanted["accessModes"],
            "storageClassName": wanted["storageClassName"],
            "persistentVolumeReclaimPolicy": (storage_class or {}).get("reclaimPolicy", "Delete"),
            "claimRef": {field: pvc["metadata"][field] for field in ("namespace", "name", "uid")},
            "hostPath": {"path": str(self.folder_of(name))},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [on_node]}},
        }
        self.folder_of(name).mkdir(parents=True, exist_ok=True)
        metadata = {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": _PROVISIONER}}
        self._client.create(VOLUMES, None, {"metadata": metadata, "spec": spec})


def _waiting_node(pvc):
    """The node that the scheduler chose for a PVC that waits for us."""
    annotations = pvc["metadata"].get("annotations", {})
    is_ours = annotations.get("volume.kubernetes.io/storage-provisioner") == _PROVISIONER
    return is_ours and not pvc["spec"].get("volumeName") and annotations.get("volume.kubernetes.io/selected-node")
