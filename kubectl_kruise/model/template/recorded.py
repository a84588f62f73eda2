"""What is recorded about a template: a revision's bytes, and the hashes in annotations."""

from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.hashes import byte_list_hash
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template.canonical import canonical, canonical_template
from kubectl_kruise.model.template.paths import value_in


def revision_data(template: object, version: KruiseVersion) -> bytes:
    """The exact `data` of the ControllerRevision that this version makes of the template."""
    recorded = {"$patch": "replace", **canonical_template(template, version)}
    return go_json({"spec": {"template": recorded}}, version=version)


def template_of(data: object) -> Json | None:
    """The template in a ControllerRevision's decoded `data`, or None if it holds none."""
    template = value_in(data, ("spec", "template"))
    if not isinstance(template, dict):
        return None
    return {key: value for key, value in template.items() if key != "$patch"}


def pvc_templates_hash(pvc_templates: list[Json], version: KruiseVersion) -> str:
    """The value of a CloneSet revision's PVC template annotation. Only names and specs count."""
    pvcs = [
        canonical(pvc, "ClaimTemplate", version, f"spec.volumeClaimTemplates[{index}]")
        for index, pvc in enumerate(pvc_templates)
    ]
    for pvc in pvcs:
        name = {"name": pvc["metadata"]["name"]} if "name" in pvc["metadata"] else {}
        pvc.update(metadata={**name, "creationTimestamp": None}, status={})
    pvcs.sort(key=lambda pvc: pvc["metadata"].get("name", ""))
    return str(_hash(pvcs, version)) if pvcs else ""


def container_hashes(container: Json, version: KruiseVersion) -> set[int]:
    """The `plainHash` values that mean "runs this spec": of name and image (kubelet 1.31 on), or of all of it."""
    whole = canonical(container, "Container", version, "container")
    return {_hash({"image": whole.get("image", ""), "name": whole["name"]}, version), _hash(whole, version)}


def _hash(value: object, version: KruiseVersion) -> int:
    return byte_list_hash(go_json(value, sort_keys=False, version=version))
