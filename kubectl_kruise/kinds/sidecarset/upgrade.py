"""Where versions of kruise-manager differ on a SidecarSet.

Its hashes are annotations that the webhook writes, so a new manager leaves them alone until somebody edits it.
"""

from collections.abc import Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.text import counted
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template
from kubectl_kruise.preflight.upgrade.revisions import changed_fields
from kubectl_kruise.preflight.upgrade.rules import PAGE, UpgradeRules
from kubectl_kruise.preflight.upgrade.templates import template_refusals
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_OWN_FIELDS_SINCE_1_9 = ("shareVolumeDevicePolicy", "resourcesPolicy")


class SidecarSetRules(UpgradeRules):
    beta_since = (1, 9)
    is_converted = True

    def refusals(self, item: SidecarSet, upgrade: Upgrade) -> Iterator[InvalidField]:
        version, strategy = upgrade.target.version, item.update_strategy
        for refusal in template_refusals(_as_template(item), version, "sidecars"):
            yield InvalidField(refusal.path.removeprefix("sidecars."), refusal.problem)
        is_rolling = (strategy.get("type") or "RollingUpdate") == "RollingUpdate"
        if is_rolling and "initContainers" in _hashed(item, version):
            yield InvalidField("spec.updateStrategy.type", "must be NotUpdate while an init container keeps running")
        if is_rolling and version >= (1, 8) and strategy.get("partition") and strategy.get("selector") is not None:
            yield InvalidField("spec.updateStrategy", "cannot have both a partition and a selector")
        revision = (item.spec.get("injectionStrategy") or {}).get("revision") or {}
        if revision.get("policy") == "Partial" and version < (1, 8):
            yield InvalidField("spec.injectionStrategy.revision.policy", "Partial needs Kruise 1.8")

    def findings(self, item: SidecarSet, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Finding]:
        present, target = upgrade.present.version, upgrade.target.version
        old, new = _hashed(item, present), _hashed(item, target)
        # A list is applied whole, and so brings back what today's webhook has taken out of it.
        wanted = _hashed(SidecarSet(item.raw | {"spec": _applied_lists(item)}), target)
        lost = _hashed(SidecarSet(item.raw | {"spec": _applied_lists(item)}), present)
        if old != new:
            when, cause = "at its next edit", changed_fields(old, new)
        elif lost != wanted:
            when, cause = "when its manifest is next applied", changed_fields(lost, wanted)
        elif go_json(old, version=present) != go_json(new, version=target):
            when, cause = "at its next edit", "it escapes a backspace or a form feed differently"
        else:
            return
        pods = item.status.get("matchedPods") or 0
        yield Finding(
            "upgrade-sidecar-hash",
            Severity.WARNING,
            f"{Identity.of(item)} gets a new hash {when}, and then no new image reaches the pods of today",
            [item],
            "Nothing restarts. After that edit, replace the pods to give them a new sidecar.",
            [f"{upgrade.name} hashes its containers differently: {cause}", f"it is in {counted(pods, 'pod')}"],
            page=PAGE,
        )


def _as_template(item: SidecarSet) -> Json:
    return {"spec": {"containers": item.containers, "initContainers": item.init_containers}}


def _applied_lists(item: SidecarSet) -> Json:
    applied = item.last_applied.get("spec")
    return applied if isinstance(applied, dict) else item.spec


def _hashed(item: SidecarSet, version: KruiseVersion) -> Json:
    """The part of its hash that depends on the version. Init containers count only if one of them keeps running."""
    spec: Json = canonical_template(_as_template(item), version)["spec"]
    if not any(each.get("restartPolicy") == "Always" for each in spec.get("initContainers", ())):
        spec.pop("initContainers", None)
    for group in spec if version >= (1, 9) else ():
        for hashed, written in zip(spec[group], item.spec.get(group) or (), strict=True):
            hashed.update({key: written[key] for key in _OWN_FIELDS_SINCE_1_9 if written.get(key)})
    return spec
