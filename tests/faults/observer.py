"""Records every change to a pod or a PVC, straight from the API server, and judges the record."""

import threading
from collections import defaultdict

from kubectl_kruise.kube.watch import Changed, Deleted, Listed, Watch
from kubectl_kruise.model.pvc import RETIRED_WITH_ANNOTATION
from kubectl_kruise.model.resources import PODS, PVCS
from tests.faults.scenario import mounted_by
from tests.support.watching import is_ready, is_staying


class Observer:
    """One pair of watches serves all the cases."""

    def __init__(self, client):
        self.lists = 0
        self._events = defaultdict(list)
        self._listed = threading.Semaphore(0)
        self._watches = [Watch(client, resource, None, self._note) for resource in (PODS, PVCS)]

    def __enter__(self):
        for watch in self._watches:
            watch.start()
            assert self._listed.acquire(timeout=90)
        return self

    def __exit__(self, *exception):
        for watch in self._watches:
            watch.stop()
        assert self.lists == len(self._watches), "the observer had to list again, so it has missed changes"

    def events(self, namespace):
        """In the order in which the store took them: both kinds draw their versions from one counter."""
        return sorted(self._events[namespace], key=lambda event: version(event.item))

    def count(self, namespace):
        return len(self._events[namespace])

    def present(self, namespace, resource):
        latest = {event.item["metadata"]["uid"]: event for event in self.events(namespace)}
        return [each.item for each in latest.values() if isinstance(each, Changed) and _is(each.item, resource)]

    def forget(self, namespace):
        self._events.pop(namespace, None)

    def _note(self, event):
        if isinstance(event, Listed):
            self.lists += 1
            self._listed.release()
        elif isinstance(event, Changed | Deleted):
            event.item["metadata"].pop("managedFields", None)
            self._events[event.item["metadata"]["namespace"]].append(event)


def version(item):
    return int(item["metadata"]["resourceVersion"])


def _is(item, resource):
    return item["kind"] == resource.kind


class History:
    """Replays one case, whose change came after version `since`, and lists what must never happen."""

    def __init__(self, scenario, events, since):
        self.violations = []
        self.pods_created = 0
        self.pods_before, self.pods_after = {}, {}
        self._scenario = scenario
        self._mounted, self._deleted_pvcs = set(), {}
        for event in events:
            is_judged = version(event.item) > since
            if _is(event.item, PODS):
                self._pod_changed(event, is_judged)
            elif is_judged and (isinstance(event, Deleted) or not is_staying(event.item)):
                self._pvc_goes(event.item)
            if not is_judged:
                self.pods_before = dict(self.pods_after)
        lost = (set(self._deleted_pvcs.values()) & self._mounted) - scenario.pvcs_that_may_go(self)
        self.violations += [f"PVC lost: {name}" for name in sorted(lost)]

    def _pod_changed(self, event, is_judged):
        pod, scenario = event.item, self._scenario
        name = pod["metadata"]["name"]
        old = self.pods_after.pop(name, None)
        if isinstance(event, Changed):
            self.pods_after[name] = pod
        self._mounted |= mounted_by(pod)
        if not is_judged:
            return
        self.pods_created += old is None
        staying = list(filter(is_staying, self.pods_after.values()))
        if len(staying) > scenario.most_pods:
            self.violations.append(f"budget broken: {len(staying)} pods after a change to {name}")
        if (ready := sum(map(is_ready, staying))) < scenario.least_ready:
            self.violations.append(f"budget broken: {ready} ready after a change to {name}")
        if old and scenario.pod_rule and (complaint := scenario.pod_rule(old, pod)):
            self.violations.append(f"pod {name} {complaint}")

    def _pvc_goes(self, pvc):
        metadata = pvc["metadata"]
        if metadata["uid"] in self._deleted_pvcs:
            return
        self._deleted_pvcs[metadata["uid"]] = metadata["name"]
        retired = metadata.get("annotations", {}).get(RETIRED_WITH_ANNOTATION)
        for name, pod in self.pods_after.items():
            if metadata["name"] in mounted_by(pod) and (is_staying(pod) or pod["metadata"]["uid"] != retired):
                self.violations.append(f"PVC lost: {metadata['name']} was deleted under pod {name}")
