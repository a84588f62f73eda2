"""What Kruise's webhooks would add to a change or refuse in it, where the API server could not be asked."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.text import counted
from kubectl_kruise.diagnose.dropped_fields import dropped_field_notes
from kubectl_kruise.formats.dump.comparing import with_masks_of
from kubectl_kruise.formats.dump.masks import holds_masks
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.namespace import NAME_LABEL, Namespace, namespace_labels
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, with_pvc_defaults, with_webhook_defaults
from kubectl_kruise.model.webhooks import EndpointSlice, MutatingConfiguration, Webhook, is_served
from kubectl_kruise.model.workload import ANOTHER_NAME, Workload
from kubectl_kruise.simulate.forecast.change import Alternative, Change

_ASK_THE_SERVER = "run it with the right to patch the workload, so that the API server answers in a dry run"


class _Verdict(NamedTuple):
    """Whether Kruise's webhooks see the write."""

    is_called: bool
    assumption: str = ""
    # When the opposite holds, as a condition.
    unless: str = ""


def with_admission(change: Change, snapshot: Snapshot, manager: Manager) -> Change:
    """The change and its alternatives as they would be stored. Raises InvalidField for a change that is refused."""
    live = change.live
    if live and live.selector != change.edited.selector:
        raise InvalidField("spec.selector", "cannot be changed", remedy=ANOTHER_NAME)
    if change.refusal:
        # Our own words name the field and the next step more often than the server's do.
        change.edited.validate(manager)
        raise change.refusal
    dropped = dropped_field_notes(change.written_template or change.edited.spec.get("template"), manager)
    change = replace(change, warnings=(*change.warnings, *dropped))
    if not change.is_admitted:
        change = _worked_out(_behind_masks(change, manager), snapshot, manager)
    if change.applier:
        basis = "checked in a server dry run" if change.is_admitted else "worked out with no server dry run"
        change = change.assuming(f"it is applied by {change.applier} ({basis})")
    return replace(change, alternatives=tuple(_distinct(change)))


def _worked_out(change: Change, snapshot: Snapshot, manager: Manager) -> Change:
    live, verdict = change.live, _verdict(change, snapshot, manager)
    edited = through_webhooks(live, change.edited, manager) if verdict.is_called else change.edited
    all_facts = [(each, verdict.is_called) for each in change.alternatives]
    if verdict.unless:
        all_facts.append((Alternative(change.edited, verdict.unless, _ASK_THE_SERVER), not verdict.is_called))
    alternatives = []
    for each, is_called in all_facts:
        # What is refused does no harm.
        with suppress(InvalidField):
            stored = through_webhooks(live, each.edited, manager) if is_called else each.edited
            alternatives.append(replace(each, edited=stored))
    if verdict.assumption and _defaulted(live, change.edited, manager) is not change.edited:
        change = change.assuming(verdict.assumption)
    return replace(change, edited=edited, alternatives=tuple(alternatives))


def _verdict(change: Change, snapshot: Snapshot, manager: Manager) -> _Verdict:
    live, edited = change.live, change.edited
    if MutatingConfiguration in snapshot.unknown:
        # A stored template that has every default can hardly have come by them in another way.
        is_called = live is None or _has_defaults(live, manager)
        verdict = "is installed, and adds its defaults" if is_called else "is not installed, and adds no defaults"
        return _Verdict(
            is_called, f"Kruise's mutating webhook {verdict} to the template; its configuration was not read"
        )
    configuration = snapshot.get(MutatingConfiguration, "", MutatingConfiguration.kruise_name)
    operations = {"*", "UPDATE" if live else "CREATE"}
    webhooks = configuration.webhooks if configuration else ()
    verdicts = [_reach(each, edited, snapshot) for each in webhooks if operations & each.operations_on(edited.resource)]
    return max(verdicts, key=lambda each: (each.is_called, bool(each.unless)), default=_Verdict(False))


def _reach(webhook: Webhook, workload: Workload, snapshot: Snapshot) -> _Verdict:
    namespace = workload.namespace
    labels = namespace_labels(namespace, snapshot)
    if not webhook.covers(labels, workload.labels):
        wanted = Selector.from_json(webhook.raw.get("namespaceSelector"), "namespaceSelector").requirements
        unmet = {each.key for each in wanted if not each.admits(labels.get(each.key))}
        is_sure = snapshot.get(Namespace, "", namespace) or not unmet or NAME_LABEL in unmet
        return _Verdict(
            False,
            f"Kruise's mutating webhook adds no defaults to the template, since its selectors leave {workload} out",
            "" if is_sure else f"if the labels of namespace {namespace} match the selector of Kruise's webhook",
        )
    if webhook.fails_closed or (webhook.service and is_served(webhook.service, snapshot)):
        return _Verdict(True)
    if webhook.service and EndpointSlice not in snapshot.unknown:
        assumption = "Kruise's mutating webhook adds no defaults to the template: it is down, and failures are ignored"
        return _Verdict(False, assumption, "if Kruise's mutating webhook is back by then")
    return _Verdict(True, unless="if Kruise's mutating webhook, whose failures are ignored, does not answer")


def _has_defaults(workload: Workload, manager: Manager) -> bool:
    template = canonical_template(workload.template, manager.version)
    return with_webhook_defaults(template, manager.version, host_ports=manager.defaults_host_ports) == template


def through_webhooks(live: Workload | None, edited: Workload, manager: Manager) -> Workload:
    """As Kruise's webhooks pass it on. Raises InvalidField for a change that they refuse."""
    edited = _defaulted(live, edited, manager)
    if live:
        edited.validate_change(live, manager)
    return edited


def _defaulted(live: Workload | None, edited: Workload, manager: Manager) -> Workload:
    """`edited` itself if the webhook has nothing to add."""
    template = canonical_template(edited.template, manager.version)
    is_written = not (live and canonical_template(live.template, manager.version) == template)
    if not (is_written and edited.is_template_defaulted) or manager.has("TemplateNoDefaults"):
        return edited
    defaulted = with_webhook_defaults(template, manager.version, host_ports=manager.defaults_host_ports)
    added: Json = {} if defaulted == template else {"template": defaulted}
    if any(not (each.get("spec") or {}).get("volumeMode") for each in edited.pvc_templates):
        added["volumeClaimTemplates"] = with_pvc_defaults(edited.pvc_templates)
    return _with_spec(edited, edited.spec | added) if added else edited


def _behind_masks(change: Change, manager: Manager) -> Change:
    """A value that a dump masks counts as unchanged. Unless that is proved, the opposite is an alternative."""
    live = change.live
    if live is None or not holds_masks(live.spec):
        return change
    remedy = "make the dump with --show-env, or ask the cluster"
    spec, unproven = with_masks_of(live, change.edited.spec, manager.version)
    others = [Alternative(change.edited, "if a masked value changes", remedy)] if unproven else []
    for each in change.alternatives:
        compared = with_masks_of(live, each.edited.spec, manager.version)
        others.append(replace(each, edited=_with_spec(each.edited, compared.spec)))
        if compared.unproven:
            condition = f"{each.condition} and a masked value changes"
            others.append(Alternative(each.edited, condition, f"{each.remedy} and {remedy}"))
    if unproven:
        masked = counted(len(unproven), "masked value")
        change = change.assuming(f"{masked} in the dump cannot be compared, and counted as unchanged")
    return replace(change, edited=_with_spec(change.edited, spec), alternatives=tuple(others))


def _with_spec(workload: Workload, spec: Json) -> Workload:
    return type(workload)(workload.raw | {"spec": spec})


def _distinct(change: Change) -> Iterator[Alternative]:
    """Many come to the same thing once the defaults are back, and each costs a forecast."""
    seen = [_with_own_defaults(change.edited)]
    for each in change.alternatives:
        if (raw := _with_own_defaults(each.edited)) not in seen:
            seen.append(raw)
            yield each


def _with_own_defaults(workload: Workload) -> Json:
    with suppress(InvalidField):
        return workload.raw | {"spec": patched(workload.spec, workload.missing_defaults)}
    return workload.raw
