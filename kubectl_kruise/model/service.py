"""A Service."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.snapshot import Snapshot


class Service(Object):
    resource = Resource("", "v1", "services", "Service")

    def selects(self, pod: Pod) -> bool:
        labels = self.spec.get("selector") if self.spec.get("type") != "ExternalName" else None
        return bool(labels and pod.namespace == self.namespace and labels.items() <= pod.labels.items())

    def endpoints(self, snapshot: Snapshot) -> list[Pod]:
        """The pods that get its traffic."""
        pods = (pod for pod in snapshot.all(Pod, self.namespace) if pod.is_active and self.selects(pod))
        takes_unready = self.spec.get("publishNotReadyAddresses")
        return [pod for pod in pods if pod.has_ready_condition or (takes_unready and pod.phase == "Running")]
