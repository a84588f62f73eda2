"""One namespace, in which one case of a scenario is played."""

import secrets
from contextlib import suppress

from kubectl_kruise.kube.errors import Conflict, NotFound
from kubectl_kruise.model.resources import NAMESPACES, PODS, PVCS, REVISIONS
from tests.faults.end_state import is_still
from tests.faults.scenario import SETTLE
from tests.support.launcher import Launched
from tests.support.waiting import eventually

PATIENCE = 300
_GLANCE_SECONDS = 0.1


class Stage:
    def __init__(self, scenario, sandbox, client, observer, directory):
        self.scenario = scenario
        self.client = client
        self.namespace = f"fault-{secrets.token_hex(4)}"
        self.directory = directory / self.namespace
        self.directory.mkdir()
        self.log = self.directory / "log"
        self.kubeconfig = sandbox.write_kubeconfig(self.directory / "kubeconfig", namespace=self.namespace)
        self._observer = observer
        self._played_at = 0

    def __enter__(self):
        self.client.create(NAMESPACES, None, {"metadata": {"name": self.namespace}})
        return self

    def __exit__(self, *exception):
        # Deleting a namespace takes more requests than a whole case, so the garbage collector only empties it.
        for resource in self.scenario.resources:
            deleted = self.client.request("DELETE", resource.path(self.namespace))
            # No controller is left to finalize a release, and a later test of all namespaces would find it.
            for item in deleted.get("items") or ():
                if item["metadata"].get("finalizers"):
                    with suppress(NotFound):
                        self.patch(resource, item["metadata"]["name"], {"metadata": {"finalizers": None}})
        self._observer.forget(self.namespace)

    def create(self, resource, body):
        return self.client.create(resource, self.namespace, body)

    def list(self, resource):
        return self.client.list(resource, self.namespace).items

    def patch(self, resource, name, body):
        return self.client.patch(resource, self.namespace, name, body)

    def delete(self, resource, item):
        self.client.delete(resource, self.namespace, item["metadata"]["name"], uid=item["metadata"]["uid"])

    def seen(self, resource):
        """The pods or PVCs, as an outside controller's cache would show them."""
        return self._observer.present(self.namespace, resource)

    def amend(self, resource, item, metadata):
        """Change what was `seen`, unless that is out of date; the newer state is then on its way."""
        guard = {"resourceVersion": item["metadata"]["resourceVersion"]}
        with suppress(Conflict, NotFound):
            self.patch(resource, item["metadata"]["name"], {"metadata": metadata | guard})

    def settle(self):
        process = Launched(SETTLE, self.kubeconfig, self.log)
        try:
            assert process.status(PATIENCE) == 0, "the set-up did not settle"
        finally:
            process.kill()

    def wait_for(self, process):
        """Its exit status. The outsiders play their part meanwhile."""
        for _ in range(int(PATIENCE / _GLANCE_SECONDS)):
            if (status := process.status(_GLANCE_SECONDS)) is not None:
                return status
            self._play_outsiders()
        raise AssertionError("the command did not end")

    def everything(self):
        return [item for each in (*self.scenario.resources, REVISIONS, PVCS, PODS) for item in self.list(each)]

    def outcome(self):
        """All objects, once the cluster has finished what the command began, and all the events that led to them."""
        objects = []

        def is_over():
            self._play_outsiders()
            objects[:] = self.everything()
            watched = [item for item in objects if item["kind"] in (PODS.kind, PVCS.kind)]
            return is_still(objects) and _versions(watched) == _versions(self.seen(PODS) + self.seen(PVCS))

        eventually(is_over, PATIENCE)
        return objects, self._observer.events(self.namespace)

    def _play_outsiders(self):
        if self.scenario.outsiders and (count := self._observer.count(self.namespace)) != self._played_at:
            self._played_at = count
            self.scenario.outsiders(self)


def _versions(items):
    return {item["metadata"]["uid"]: item["metadata"]["resourceVersion"] for item in items}
