"""StatefulSet manifests as a user would write them."""

from tests.support.manifests import DATA_PVC, template

# Naming the gate tells the planner that the retention policy is in force.
RETENTION = {"StatefulSetAutoDeletePVC": True}
HOLD = "example.com/hold"


def statefulset(name="db", *, replicas=3, image="shop:1", pvcs=False, parallel=False, rolling=None, **spec):
    """An Advanced StatefulSet. `rolling` is its rollingUpdate, and further keywords are fields of the spec."""
    is_in_place = (rolling or {}).get("podUpdatePolicy", "").startswith("InPlace")
    gates = {"readinessGates": [{"conditionType": "InPlaceUpdateReady"}]} if is_in_place else {}
    return {
        "apiVersion": "apps.kruise.io/v1beta1",
        "kind": "StatefulSet",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "serviceName": name,
            "selector": {"matchLabels": {"app": name}},
            "template": template(name, image, **gates),
            **({"podManagementPolicy": "Parallel"} if parallel else {}),
            **({"updateStrategy": {"rollingUpdate": rolling}} if rolling else {}),
            **({"volumeClaimTemplates": [DATA_PVC]} if pvcs else {}),
            **spec,
        },
    }


def native_statefulset(name="db", **options):
    return statefulset(name, **options) | {"apiVersion": "apps/v1"}


def retention(*, deleted="Retain", scaled="Retain"):
    return {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": deleted, "whenScaled": scaled}}


def rolling_update(**fields):
    """The merge patch for a rollingUpdate, as keywords of the spec."""
    return {"updateStrategy": {"rollingUpdate": fields}}


def hooked(hook, *, marks_not_ready=False, **options):
    """One whose pods are born with the label by which this hook holds them."""
    lifecycle = {hook: {"labelsHandler": {HOLD: "true"}, "markPodNotReady": marks_not_ready}}
    manifest = statefulset(lifecycle=lifecycle, **options)
    manifest["spec"]["template"]["metadata"]["labels"][HOLD] = "true"
    return manifest


def release(world, pod):
    world.label(pod, {HOLD: None})
