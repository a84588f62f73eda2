"""What the mutating webhook fills into the template of a CloneSet or an Advanced StatefulSet."""

import re
from collections.abc import Iterator

from kubectl_kruise.model.manager import NEWEST_VERSION, KruiseVersion
from kubectl_kruise.model.quantity import rounded_up_to_milli
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template.canonical import canonical, canonical_template

_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
_ANY_CONTAINER = "initContainers|containers|ephemeralContainers"
_PROBES = "livenessProbe|readinessProbe|startupProbe"

# By place under the pod's spec. A place passes through lists, and `|` separates alternatives at one step.
_DEFAULTS: dict[str, Json] = {
    "": {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "terminationGracePeriodSeconds": 30,
        "schedulerName": "default-scheduler",
    },
    "containers": {"imagePullPolicy": "Always", **_CONTAINER},
    "initContainers": _CONTAINER,
    f"{_ANY_CONTAINER} ports": {"protocol": "TCP"},
    f"{_ANY_CONTAINER} env valueFrom fieldRef": {"apiVersion": "v1"},
    f"{_ANY_CONTAINER} {_PROBES}": {
        "timeoutSeconds": 1,
        "periodSeconds": 10,
        "successThreshold": 1,
        "failureThreshold": 3,
    },
    f"{_ANY_CONTAINER} {_PROBES} httpGet": {"path": "/", "scheme": "HTTP"},
    f"{_ANY_CONTAINER} lifecycle postStart|preStop httpGet": {"path": "/", "scheme": "HTTP"},
    "volumes hostPath": {"type": ""},
    "volumes secret|configMap|downwardAPI|projected": {"defaultMode": 420},
    "volumes downwardAPI items fieldRef": {"apiVersion": "v1"},
    "volumes projected sources downwardAPI items fieldRef": {"apiVersion": "v1"},
    "volumes projected sources serviceAccountToken": {"expirationSeconds": 3600},
}
_DEFAULTS_BEFORE_1_9: dict[str, Json] = {
    "volumes iscsi": {"iscsiInterface": "default"},
    "volumes rbd": {"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"},
    "volumes azureDisk": {"cachingMode": "ReadWrite", "kind": "Shared", "fsType": "ext4", "readOnly": False},
    "volumes scaleIO": {"storageMode": "ThinProvisioned", "fsType": "xfs"},
}
_REPOSITORY = re.compile(r"[a-z0-9]+(?:(?:[./]|__?|-+)[a-z0-9]+)*")


def with_webhook_defaults(template: Json, version: KruiseVersion, *, host_ports: bool = False) -> Json:
    """The canonical template that the webhook would store. For `host_ports`, see `Manager.defaults_host_ports`."""
    defaulted = canonical_template(template, version)
    spec = defaulted["spec"]
    # The canonical form has no key for what counts as unset, so filling in is `setdefault` throughout.
    for place, defaults in _defaults_of(version).items():
        for found in _at(spec, place.split()):
            found.update(defaults | found)
    spec.setdefault("securityContext", {})
    for container in _at(spec, ["initContainers"]):
        latest = _means_latest(container.get("image", ""))
        container.setdefault("imagePullPolicy", "Always" if latest else "IfNotPresent")
    for volume in _at(spec, ["volumes"]):
        if volume.keys() == {"name"}:
            volume["emptyDir"] = {}
    for amounts in (*_at(spec, [_ANY_CONTAINER, "resources", "limits|requests"]), *_at(spec, ["overhead"])):
        amounts.update({name: rounded_up_to_milli(amount) for name, amount in amounts.items()})
    if (host_ports or version < (1, 7)) and spec.get("hostNetwork"):
        for port in _at(spec, ["initContainers|containers", "ports"]):
            port.setdefault("hostPort", port["containerPort"])
    return canonical_template(defaulted, version)


def without_webhook_defaults(template: Json, version: KruiseVersion) -> Json:
    """Without the fixed values and host ports that this version may have filled in, as a manifest may have it."""
    bare = canonical_template(template, version)
    spec = bare["spec"]
    for place, defaults in _defaults_of(version).items():
        for found in _at(spec, place.split()):
            for key in [key for key, default in defaults.items() if found.get(key) == default]:
                del found[key]
    if version < (1, 7) and spec.get("hostNetwork"):
        for port in _at(spec, ["initContainers|containers", "ports"]):
            port.pop("hostPort", None)
    return bare


def _defaults_of(version: KruiseVersion) -> dict[str, Json]:
    return _DEFAULTS | (_DEFAULTS_BEFORE_1_9 if version < (1, 9) else {})


def with_pvc_defaults(pvc_templates: list[Json]) -> list[Json]:
    """The webhook fills these in along with the template's defaults."""
    defaulted = []
    for index, pvc in enumerate(pvc_templates):
        known = canonical(pvc, "ClaimTemplate", NEWEST_VERSION, f"spec.volumeClaimTemplates[{index}]")
        defaulted.append(known | {"spec": {"volumeMode": "Filesystem"} | known["spec"]})
    return defaulted


def _at(value: Json | list[Json] | None, steps: list[str]) -> Iterator[Json]:
    if value is None:
        return
    for item in value if isinstance(value, list) else [value]:
        if not steps:
            yield item
            continue
        for name in steps[0].split("|"):
            yield from _at(item.get(name), steps[1:])


def _means_latest(image: str) -> bool:
    """A name that does not parse has no tag at all, not even the implied one."""
    name, _, digest = image.partition("@")
    first, slash, rest = name.partition("/")
    has_registry = slash and ("." in first or ":" in first or first != first.lower())
    repository, colon, tag = (rest if has_registry else name).partition(":")
    return _REPOSITORY.fullmatch(repository) is not None and (tag == "latest" if colon else not digest)
