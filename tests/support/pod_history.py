"""Every state that the pods of a test's namespace go through, since polling would miss the short ones."""

from kubectl_kruise.kube.watch import Changed, Deleted, Listed, Watch
from kubectl_kruise.model.resources import PODS
from tests.support.watching import is_ready, is_staying


class PodHistory:
    """From now until the end of the test."""

    def __init__(self, cluster):
        self.states = []
        self._is_listed = False
        watch = Watch(cluster.client, PODS, cluster.namespace, self._note)
        watch.start()
        cluster.at_exit(watch.stop)
        cluster.eventually(lambda: self._is_listed)

    def of(self, name):
        return [pod for pod in self.states if pod["metadata"]["name"] == name]

    def ready_counts(self, app):
        """How many pods with this `app` label were in service, after each change to one of them."""
        in_service, counts = {}, []
        for pod in list(self.states):
            if pod["metadata"]["labels"]["app"] == app:
                in_service[pod["metadata"]["uid"]] = is_ready(pod) and is_staying(pod)
                counts.append(sum(in_service.values()))
        return counts

    def _note(self, event):
        if isinstance(event, Listed):
            self.states += event.items
            self._is_listed = True
        elif isinstance(event, Changed | Deleted):
            self.states.append(event.item)


def container_of(pod):
    """The status of its first container, which is blank until a node reports it."""
    return pod["status"].get("containerStatuses", [{"state": {}, "lastState": {}}])[0]
