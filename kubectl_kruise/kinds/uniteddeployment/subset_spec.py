"""The spec that a UnitedDeployment writes into the workload of one subset."""

from typing import Any

from kubectl_kruise.common.patches import patched, strategically_patched
from kubectl_kruise.kinds.uniteddeployment.view import REVISION_LABEL, SUBSET_LABEL, UnitedDeployment
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.places import leaves, value_at, with_value
from kubectl_kruise.model.resources import Json

_TERMS = ("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
# Kubernetes merges these lists item by item, and `strategically_patched` would replace them.
_KEYED_LISTS = {
    *("volumes", "volumeMounts", "volumeDevices", "ports", "imagePullSecrets", "hostAliases"),
    *("topologySpreadConstraints", "schedulingGates", "resourceClaims"),
}


def subset_spec(united: UnitedDeployment, name: str, revision: str, replicas: int) -> Json:
    spec, subset = united.template.section("spec").raw, united.subsets[name]
    labels = {SUBSET_LABEL: name, REVISION_LABEL: revision}
    template = patched(spec.get("template"), {"metadata": {"labels": labels}})
    if tests := value_at(subset, ("nodeSelectorTerm", "matchExpressions")):
        terms = value_at(template, _TERMS) or [{}]
        terms = [each | {"matchExpressions": [*(each.get("matchExpressions") or ()), *tests]} for each in terms]
        template = with_value(template, _TERMS, terms)
    if added := subset.get("tolerations"):
        place = ("spec", "tolerations")
        template = with_value(template, place, [*(value_at(template, place) or ()), *added])
    patch = Fields(subset.get("patch"), f"patch of subset {name}").raw
    template = _in_servers_order(strategically_patched(template, patch), template, patch)
    selector = patched(united.spec.get("selector"), {"matchLabels": {SUBSET_LABEL: name}})
    spec = spec | {"selector": selector, "replicas": replicas, "template": template}
    partition = {"partition": min(united.partition_of(name), replicas)}
    if united.template_key == "cloneSetTemplate":
        spec = patched(spec, {"updateStrategy": partition})
    elif value_at(spec, ("updateStrategy", "type")) != "OnDelete":
        spec = patched(spec, {"updateStrategy": {"rollingUpdate": partition}})
    return spec


def is_patch_modelled(patch: Any) -> bool:
    return not any(
        place[-1] in _KEYED_LISTS
        or place[-1].startswith("$")
        or (isinstance(value, list) and not all(is_patch_modelled(each) for each in value if isinstance(each, dict)))
        for place, value in leaves(patch or {})
        if place
    )


def _in_servers_order(merged: Any, before: Any, patch: Any) -> Any:
    """Order matters, since a list in another order is a change that recreates pods. New items come first."""
    if isinstance(merged, dict) and isinstance(before, dict) and isinstance(patch, dict):
        return {key: _in_servers_order(each, before.get(key), patch.get(key)) for key, each in merged.items()}
    lists = (merged, before, patch)
    if not all(isinstance(each, list) and all(isinstance(x, dict) and "name" in x for x in each) for each in lists):
        return merged
    now, old, changes = ({item["name"]: item for item in each} for each in lists)
    places = {name: at for at, name in enumerate(old)}
    untouched, order = [name for name in now if name not in changes], []
    for name in filter(now.__contains__, changes):
        while untouched and places.get(untouched[0], 0) < places.get(name, 0):
            order.append(untouched.pop(0))
        order.append(name)
    return [_in_servers_order(now[name], old.get(name), changes.get(name)) for name in (*order, *untouched)]
