"""Where each kind of object lives in the API."""

from typing import Any, NamedTuple

Json = dict[str, Any]


class Resource(NamedTuple):
    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool = True

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def full_name(self) -> str:
        """The name that RBAC, CRDs and kubectl share, such as `clonesets.apps.kruise.io`."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def is_built_in(self) -> bool:
        return "." not in self.group or self.group.endswith(".k8s.io")

    def at(self, api_version: str) -> "Resource":
        """The same resource in another version, given with or without its group."""
        return self._replace(version=api_version.rpartition("/")[2])

    def path(self, namespace: str | None = None, name: str = "", subresource: str = "") -> list[str]:
        """The URL's segments, not yet escaped."""
        root = ["apis", self.group] if self.group else ["api"]
        scope = ["namespaces", namespace] if self.namespaced and namespace else []
        return [part for part in (*root, self.version, *scope, self.plural, name, subresource) if part]


PODS = Resource("", "v1", "pods", "Pod")
PVCS = Resource("", "v1", "persistentvolumeclaims", "PersistentVolumeClaim")
VOLUMES = Resource("", "v1", "persistentvolumes", "PersistentVolume", namespaced=False)
NODES = Resource("", "v1", "nodes", "Node", namespaced=False)
NAMESPACES = Resource("", "v1", "namespaces", "Namespace", namespaced=False)
EVENTS = Resource("", "v1", "events", "Event")
REVISIONS = Resource("apps", "v1", "controllerrevisions", "ControllerRevision")
DEPLOYMENTS = Resource("apps", "v1", "deployments", "Deployment")
REPLICASETS = Resource("apps", "v1", "replicasets", "ReplicaSet")
NATIVE_STATEFULSETS = Resource("apps", "v1", "statefulsets", "StatefulSet")
NATIVE_DAEMONSETS = Resource("apps", "v1", "daemonsets", "DaemonSet")
LEASES = Resource("coordination.k8s.io", "v1", "leases", "Lease")
STORAGE_CLASSES = Resource("storage.k8s.io", "v1", "storageclasses", "StorageClass", namespaced=False)
CRDS = Resource("apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition", namespaced=False)

# Custom resources stand here in the version that `install-crds` serves by default; a cluster may store another.
CLONESETS = Resource("apps.kruise.io", "v1alpha1", "clonesets", "CloneSet")
ADVANCED_STATEFULSETS = Resource("apps.kruise.io", "v1beta1", "statefulsets", "StatefulSet")
ADVANCED_DAEMONSETS = Resource("apps.kruise.io", "v1beta1", "daemonsets", "DaemonSet")
UNITED_DEPLOYMENTS = Resource("apps.kruise.io", "v1alpha1", "uniteddeployments", "UnitedDeployment")
SIDECARSETS = Resource("apps.kruise.io", "v1alpha1", "sidecarsets", "SidecarSet", namespaced=False)
UNAVAILABLE_BUDGETS = Resource("policy.kruise.io", "v1alpha1", "podunavailablebudgets", "PodUnavailableBudget")
BATCH_RELEASES = Resource("rollouts.kruise.io", "v1beta1", "batchreleases", "BatchRelease")
ROLLOUTS = Resource("rollouts.kruise.io", "v1beta1", "rollouts", "Rollout")


def qualified_name(item: Json) -> str:
    """As in kubectl's success lines: `cloneset.apps.kruise.io/web`."""
    group = item["apiVersion"].rpartition("/")[0]
    return f"{item['kind'].lower()}{'.' if group else ''}{group}/{item['metadata'].get('name', '')}"


def is_alpha(item: Json) -> bool:
    return str(item["apiVersion"]).endswith("/v1alpha1")
