"""What a namespace holds, in a form in which two runs can be compared."""

import json
import re

from tests.support.watching import is_staying

_UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONTAINER_ID = re.compile(r"://[0-9a-f]{48,}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
# The five random characters that end a pod's name, and that a CloneSet also uses as its instance id.
_RANDOM_SUFFIX = re.compile(r"-([a-z0-9]{5})$")


def is_still(objects):
    """Whether the nodes and the garbage collector are done."""
    present = {item["metadata"]["uid"] for item in objects}
    owners = {owner["uid"] for item in objects for owner in item["metadata"].get("ownerReferences", [])}
    return all(map(is_staying, objects)) and owners <= present


def end_state(objects, namespace, uids_before):
    """A line per object, without IDs, times and random names. It tells a survivor from a replacement."""
    named_at_random = (item["metadata"]["name"] for item in objects if item["kind"] in ("Pod", "PersistentVolumeClaim"))
    suffixes = [found[1] for name in named_at_random if (found := _RANDOM_SUFFIX.search(name))]
    chance = re.compile(rf"\b({'|'.join([namespace, *suffixes])})\b")
    lines = (json.dumps(_essence(item, uids_before), sort_keys=True) for item in objects)
    return sorted(
        chance.sub("*", _TIME.sub("TIME", _UID.sub("UID", _CONTAINER_ID.sub("://ID", each)))) for each in lines
    )


def _essence(item, uids_before):
    metadata, status = item["metadata"], item.get("status", {})
    kept = {key: metadata.get(key) for key in ("name", "labels", "annotations", "finalizers", "ownerReferences")}
    if item["kind"] == "Pod":
        status = {
            "conditions": {each["type"]: each["status"] for each in status.get("conditions", [])},
            "containers": [(each["image"], each["restartCount"]) for each in status.get("containerStatuses", [])],
        }
    spec = {key: value for key, value in item.get("spec", {}).items() if key != "nodeName"}
    return item | {"metadata": kept, "spec": spec, "status": status, "is_survivor": metadata["uid"] in uids_before}
