"""DaemonSets as a user would write them, and what a user would see of them node by node."""

from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.node import Node
from tests.support.builders import node
from tests.support.manifests import template
from tests.support.world import World

NATIVE = "apps/v1"
ALPHA = "apps.kruise.io/v1alpha1"
BETA = "apps.kruise.io/v1beta1"
IN_PLACE = {"rollingUpdateType": "InPlaceIfPossible"}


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
