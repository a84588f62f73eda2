"""What a user would see of a workload on the sandbox."""

from collections import Counter

from kubectl_kruise.model.resources import CLONESETS, PODS, PVCS, REVISIONS


def names(items):
    return sorted(item["metadata"]["name"] for item in items)


def uids(items):
    return {item["metadata"]["name"]: item["metadata"]["uid"] for item in items}


def is_ready(pod):
    conditions = pod.get("status", {}).get("conditions", [])
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def is_staying(item):
    return "deletionTimestamp" not in item["metadata"]


class Running:
    """Creates the workload, then looks at it and edits it."""

    def __init__(self, cluster, manifest, resource=CLONESETS):
        self.cluster = cluster
        self.resource = resource
        self.name = manifest["metadata"]["name"]
        self.target = f"{resource.full_name}/{self.name}"
        cluster.create(manifest)

    def settle(self, *flags):
        return self.cluster.kruise("reconcile", self.target, "--until-settled", "--timeout=90s", *flags)

    def edit(self, patch):
        return self.cluster.patch(self.resource, self.name, patch)

    def read(self):
        return self.cluster.get(self.resource, self.name)

    def is_observed(self):
        stored = self.read()
        return stored.get("status", {}).get("observedGeneration") == stored["metadata"]["generation"]

    def pods(self):
        return [pod for pod in self.cluster.list(PODS, f"app={self.name}") if is_staying(pod)]

    def pvcs(self):
        return [pvc for pvc in self.cluster.list(PVCS, f"app={self.name}") if is_staying(pvc)]

    def revisions(self):
        return sorted(self.cluster.list(REVISIONS, f"app={self.name}"), key=lambda revision: revision["revision"])

    def ready_images(self):
        return Counter(pod["spec"]["containers"][0]["image"] for pod in self.pods() if is_ready(pod))

    def hang_a_pod(self):
        """Delete one that a finalizer then holds in Terminating, and return its name."""
        name = names(self.pods())[0]
        self.cluster.patch(PODS, name, {"metadata": {"finalizers": ["example.com/hold"]}})
        self.cluster.delete(PODS, name)
        return name

    def drop_finalizers(self, pod_name):
        self.cluster.patch(PODS, pod_name, {"metadata": {"finalizers": None}})
