"""DaemonSets as a user would write them, and what a user would see of them node by node."""

from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import REVISION_LABEL
from tests.support.builders import node, patched
from tests.support.manifests import new_image, template
from tests.support.world import World

NATIVE = "apps/v1"
ALPHA = "apps.kruise.io/v1alpha1"
BETA = "apps.kruise.io/v1beta1"
IN_PLACE = {"rollingUpdateType": "InPlaceIfPossible"}
HOLD = "example.com/preDelete"


def daemonset(name="agent", *, image="shop:1", version=BETA, rolling=None, pod=None, **spec):
    """`rolling` holds fields of the rolling update, and `pod` of the pod's spec. Further keywords are the spec's."""
    return {
        "apiVersion": version,
        "kind": "DaemonSet",
        "metadata": {"name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": template(name, image, **(pod or {})),
            **({"updateStrategy": {"rollingUpdate": rolling}} if rolling else {}),
            **spec,
        },
    }


def rolling_update(**fields):
    return {"updateStrategy": {"rollingUpdate": fields}}


def taint(effect, key="example.com/reserved"):
    return {"spec": {"taints": [{"key": key, "effect": effect}] if effect else None}}


class NodeWorld(World):
    """Each letter of `nodes` is a node."""

    def __init__(self, *manifests, nodes="abc", **options):
        super().__init__(*manifests, *map(node, nodes), **options)

    def node(self, name):
        return self.snapshot.get(Node, "", name)

    def pods_on(self, name):
        return [pod for pod in self.pods if node_of(pod) == name]

    def pod_on(self, name):
        [pod] = self.pods_on(name)
        return pod

    def layout(self):
        """Each active pod as its node and its image's tag, such as `a1 b1 b2`."""
        return " ".join(sorted(node_of(pod) + pod.containers[0]["image"].partition(":")[2] for pod in self.pods))

    def add_twin(self, pod, name="twin"):
        """A second, younger member on the same node."""
        self.advance(1)
        metadata = {"name": name, "labels": dict(pod.labels), "ownerReferences": pod.owners}
        twin = self.add({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod.spec})
        self.react()
        return self.get(twin)

    def roll_to(self, *tags):
        for tag in tags:
            self.edit(new_image(f"shop:{tag}"))
            plan = self.settle()
        return plan


def duplicate_of(revision, hash_label, number):
    """The manifest of a revision with the same data."""
    metadata = revision["metadata"]
    copy = {
        "name": f"{metadata['name'].rpartition('-')[0]}-{hash_label}",
        "labels": metadata["labels"] | {REVISION_LABEL: hash_label},
        "ownerReferences": metadata["ownerReferences"],
    }
    return {"apiVersion": "apps/v1", "kind": "ControllerRevision", "data": revision["data"]} | {
        "metadata": copy,
        "revision": number,
    }


def with_pre_delete_hook(manifest, **hook):
    labels = {HOLD: "true"}
    spec = {"lifecycle": {"preDelete": {"labelsHandler": labels, **hook}}, "template": {"metadata": {"labels": labels}}}
    return patched(manifest, spec=spec)
