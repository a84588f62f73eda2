"""Manifests as a user would write them."""

DATA_PVC = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
SCRATCH_VOLUME = {"name": "scratch", "emptyDir": {"sizeLimit": "1Mi"}}
SCRATCH_MOUNT = {"name": "scratch", "mountPath": "/scratch"}


def template(name, image="shop:1", **pod_spec):
    return {
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": [{"name": "app", "image": image}], **pod_spec},
    }


def cloneset(name="web", *, replicas=3, image="shop:1", pvcs=False, **spec):
    """Further keywords are fields of the spec, such as `updateStrategy={...}`."""
    return {
        "apiVersion": "apps.kruise.io/v1alpha1",
        "kind": "CloneSet",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {"app": name}},
            "template": template(name, image),
            **({"volumeClaimTemplates": [DATA_PVC]} if pvcs else {}),
            **spec,
        },
    }


def new_image(image, **spec):
    """The merge patch that gives a workload another image."""
    return {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}, **spec}}
