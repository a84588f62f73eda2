"""Env variables that read their pod's labels or annotations, and the hash by which kruise-daemon reports them."""

import re
from collections.abc import Iterator

from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.hashes import byte_list_hash
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json

_METADATA_FIELD = re.compile(r"metadata\.(labels|annotations)\['(.*)'\]")
_SIDECAR_VARIABLES = ("SIDECARSET_VERSION", "SIDECARSET_VERSION_ALT")


def metadata_variables(container: Json) -> Iterator[tuple[str, str, str]]:
    """The env variables that read the pod's metadata, each as its name, `labels` or `annotations`, and the key."""
    for variable in container.get("env") or ():
        field_path = ((variable.get("valueFrom") or {}).get("fieldRef") or {}).get("fieldPath") or ""
        match = _METADATA_FIELD.fullmatch(field_path)
        if match and not variable.get("value") and variable.get("name") not in _SIDECAR_VARIABLES:
            yield variable.get("name", ""), match[1], match[2]


def env_hash(pod: Pod, container: Json) -> int:
    variables = []
    for name, section, key in sorted(metadata_variables(container)):
        value = (pod.metadata.get(section) or {}).get(key)
        variables.append({"name": name, "value": value} if value else {"name": name})
    return byte_list_hash(go_json(variables or None))
