"""The moments at which a workload may fare differently under the new manager, each as a change to play under both."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

from kubectl_kruise.applying.applier import How
from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.model.places import with_value
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, without_webhook_defaults
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.upgrade.revisions import changed_fields, why_new_revision
from kubectl_kruise.preflight.upgrade.rules import Rewrite, UpgradeRules
from kubectl_kruise.preflight.upgrade.versions import Upgrade
from kubectl_kruise.simulate.forecast.admission import through_webhooks
from kubectl_kruise.simulate.forecast.change import applied, as_manifest


class When(Enum):
    """The values are those of `when` in JSON."""

    START = "start"
    # The manifest that kubectl last applied is applied again, unchanged.
    APPLY = "apply"
    # The same, for a manifest that we do not have, and that may leave out what today's webhook fills in.
    POSSIBLE_APPLY = "possible-apply"
    # Its template is edited in a way that needs no new pod, as by `set image`.
    EDIT = "edit"


@dataclass(frozen=True, slots=True)
class Trial:
    when: When
    live: Workload
    # As it is stored after that moment, by the present manager and by the new one.
    before: Workload
    after: Workload | InvalidField
    cause: str
    has_new_revision: bool = True


def trials_of(
    live: Workload, rewrite: Rewrite | None, rules: UpgradeRules, upgrade: Upgrade, snapshot: Snapshot
) -> Iterator[Trial]:
    """Only those that may differ. Raises InvalidField for a workload that cannot be read."""
    seen = rules.as_read_by(live, upgrade.target.version)
    if rewrite:
        yield Trial(When.START, live, live, _admitted(seen, rewrite.edited, upgrade), rewrite.cause)
        return
    causes = [*_other_causes(live, rules, upgrade, snapshot)]
    if (new_revision := why_new_revision(live, upgrade, snapshot)) or causes:
        cause = "; ".join(filter(None, [new_revision, *causes]))
        yield Trial(When.START, live, live, seen, cause, bool(new_revision))
    for when, template in _next_templates(live, upgrade):
        if trial := _edit_trial(when, live, seen, template, upgrade):
            yield trial


def _other_causes(live: Workload, rules: UpgradeRules, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[str]:
    present, target = upgrade.present, upgrade.target
    for path in rules.unknown_fields(live, target.version):
        yield f"the CRD of {upgrade.name} drops {path}"
    # What is wrong with the rest of its spec is not the upgrade's doing.
    with suppress(InvalidField):
        for gate in live.deciding_gates(live, live.revisions(snapshot), target):
            if present.has(gate) != target.has(gate) or present.has_unread(gate):
                yield f"gate {gate} is {'on' if target.has(gate) else 'off'} under {upgrade.name}"


def _next_templates(live: Workload, upgrade: Upgrade) -> Iterator[tuple[When, Json]]:
    if template := _applied_again(live):
        yield When.APPLY, template
    elif live.is_template_defaulted and not (upgrade.is_first_install or upgrade.present.has("TemplateNoDefaults")):
        yield When.POSSIBLE_APPLY, without_webhook_defaults(live.template, upgrade.present.version)
    if containers := live.template.get("spec", {}).get("containers"):
        first, *others = containers
        next_image = first | {"image": f"{first.get('image')}-next"}
        yield When.EDIT, with_value(live.template, ("spec", "containers"), [next_image, *others])


def _applied_again(live: Workload) -> Json | None:
    """Anyone may write the annotation, so one that is no manifest counts as none."""
    with suppress(InvalidField, *MALFORMED):
        manifest = as_manifest(live.last_applied, live.namespace)
        if manifest["spec"].get("template"):
            return applied(type(live), manifest, live, How()).edited.template
    return None


def _edit_trial(when: When, live: Workload, seen: Workload, template: Json, upgrade: Upgrade) -> Trial | None:
    present, target = upgrade.present, upgrade.target
    before = _with_template(live, template)
    try:
        before = before if upgrade.is_first_install else through_webhooks(live, before, present)
    except InvalidField:
        # It cannot be done today either.
        return None
    after = _admitted(seen, _with_template(seen, template), upgrade)
    if isinstance(after, InvalidField):
        return Trial(when, live, before, after, str(after))
    old, new = canonical_template(before.template, present.version), canonical_template(after.template, target.version)
    # What the two versions read differently in the stored template has had its effect at the start.
    today = old if when is not When.EDIT else canonical_template(before.template, target.version)
    if new in (today, canonical_template(live.template, target.version)):
        return None
    cause = f"the webhook of {upgrade.name} stores another template: {changed_fields(today, new)}"
    return Trial(when, live, before, after, cause)


def _with_template(workload: Workload, template: Json) -> Workload:
    return type(workload)(workload.raw | {"spec": workload.spec | {"template": template}})


def _admitted(live: Workload, edited: Workload, upgrade: Upgrade) -> Workload | InvalidField:
    try:
        return through_webhooks(live, edited, upgrade.target)
    except InvalidField as refusal:
        return refusal
