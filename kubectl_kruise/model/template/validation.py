"""The everyday mistakes in a template. The API server has the last word, when it is asked for a pod."""

from collections.abc import Sequence

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.names import (
    DNS_LABEL_RULE,
    LABEL_KEY_RULE,
    LABEL_VALUE_RULE,
    is_dns_label,
    is_label_key,
    is_label_value,
)
from kubectl_kruise.model.manager import OLDEST_VERSION
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template.canonical import canonical_template
from kubectl_kruise.model.template.paths import format_path


def validate_template(
    template: Json, pvc_names: Sequence[str] = (), path: str = "spec.template", *, containers: bool = True
) -> None:
    """Raise InvalidField for the first mistake.

    The webhook of Advanced StatefulSets does not look at containers or volumes: `containers=False` does the same.
    """
    # Every version knows the fields checked here; newer fields are ignored, and so never refused.
    checked = canonical_template(template, OLDEST_VERSION, path)
    _check_metadata(checked["metadata"], f"{path}.metadata")
    spec = checked["spec"]
    if spec.get("restartPolicy", "Always") != "Always":
        raise InvalidField(f"{path}.spec.restartPolicy", "must be Always")
    if "activeDeadlineSeconds" in spec:
        raise InvalidField(f"{path}.spec.activeDeadlineSeconds", "is not allowed in a workload", remedy="remove it")
    if containers:
        _check_containers(spec, pvc_names, f"{path}.spec")


def _check_metadata(metadata: Json, path: str) -> None:
    for key, value in metadata.get("labels", {}).items():
        place = f"{path}.{format_path(('labels', key))}"
        if not is_label_key(key):
            raise InvalidField(place, "is not a label key", remedy=f"use {LABEL_KEY_RULE}")
        if not is_label_value(value):
            raise InvalidField(place, "is not a label value", remedy=f"use {LABEL_VALUE_RULE}")
    for key in metadata.get("annotations", {}):
        if not is_label_key(key.lower()):
            place = f"{path}.{format_path(('annotations', key))}"
            raise InvalidField(place, "is not an annotation key", remedy=f"use {LABEL_KEY_RULE}")


def _check_containers(spec: Json, pvc_names: Sequence[str], path: str) -> None:
    if not spec["containers"]:
        raise InvalidField(f"{path}.containers", "needs at least one container")
    volumes: set[str] = set()
    for index, volume in enumerate(spec.get("volumes", ())):
        _take_name(volume["name"], volumes, f"{path}.volumes[{index}].name")
    volumes.update(pvc_names)
    names: set[str] = set()
    for group in ("containers", "initContainers"):
        for index, container in enumerate(spec.get(group, ())):
            place = f"{path}.{group}[{index}]"
            _take_name(container["name"], names, f"{place}.name")
            if "image" not in container:
                raise InvalidField(f"{place}.image", "is required")
            _check_mounts(container, volumes, place)


def _check_mounts(container: Json, volumes: set[str], path: str) -> None:
    for index, mount in enumerate(container.get("volumeMounts", ())):
        if mount["name"] not in volumes:
            raise InvalidField(
                f"{path}.volumeMounts[{index}].name",
                f"no volume or PVC template is named {mount['name'][:80]!r}",
                remedy="add one, or remove the mount",
            )


def _take_name(name: str, taken: set[str], path: str) -> None:
    if not name:
        raise InvalidField(path, "is required")
    if not is_dns_label(name):
        raise InvalidField(path, f"{name[:80]!r} is not a valid name", remedy=f"use {DNS_LABEL_RULE}")
    if name in taken:
        raise InvalidField(path, f"{name!r} is used twice")
    taken.add(name)
