"""A DaemonSet that our CRD stores as `v1beta1`, and what it owns, as releases before 1.9 need them."""

from kubectl_kruise.applying.conversion import converted
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, Json

ALPHA, BETA = ADVANCED_DAEMONSETS.at("v1alpha1"), ADVANCED_DAEMONSETS.at("v1beta1")


def check_downgrade(daemonset: Json) -> None:
    if isinstance(value_at(daemonset, ("spec", "updateStrategy", "rollingUpdate", "partition")), str):
        name, namespace = daemonset["metadata"]["name"], daemonset["metadata"]["namespace"]
        message = f"ads/{name} in namespace {namespace} has a percentage as its partition, which needs Kruise 1.9"
        raise UserError(message, remedy="make it a number of pods, and run this again")


def downgraded(daemonset: Json) -> Json:
    """It may have been downgraded before. Its status is for a write of its own."""
    alpha = converted(AdvancedDaemonSet, daemonset | {"apiVersion": BETA.api_version}, ALPHA.api_version)
    # Server-side apply fails on an entry in a version that is no longer served.
    entries = [entry | {"apiVersion": ALPHA.api_version} for entry in alpha["metadata"].get("managedFields") or ()]
    return alpha | {"metadata": alpha["metadata"] | {"managedFields": entries}}


def status_patch(daemonset: Json) -> Json | None:
    revision = (daemonset.get("status") or {}).get("updateRevision")
    return None if revision is None else {"status": {"daemonSetHash": revision, "updateRevision": None}}


def owner_patch(item: Json) -> list[Json]:
    """A JSON Patch. The garbage collector looks an owner up in the version named, and takes a 404 for its deletion."""
    return [
        operation
        for index, owner in enumerate(item["metadata"].get("ownerReferences") or ())
        if (owner["apiVersion"], owner["kind"]) == (BETA.api_version, BETA.kind)
        for operation in (
            {"op": "test", "path": f"/metadata/ownerReferences/{index}/uid", "value": owner["uid"]},
            {"op": "replace", "path": f"/metadata/ownerReferences/{index}/apiVersion", "value": ALPHA.api_version},
        )
    ]
