"""Opening one namespace in a webhook configuration, and closing it again, each as one guarded merge patch.

A rescue only appends an expression of its own to a namespace selector. Closing takes that expression out, so it needs
no copy of the old selector, and whatever others changed in the meantime stays.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import orjson

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.namespace import NAME_LABEL
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, CLONESETS, PODS, Json
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.webhooks import Webhook, WebhookConfiguration
from kubectl_kruise.planner.rescue.record import RECORD_ANNOTATION, Opening, RescueRecord, record_of

# A starting manager rebuilds the entries from this annotation. If it is empty, it first saves them there for good.
TEMPLATE_ANNOTATION = "template"
_WORKLOADS = (CLONESETS, ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS)


@dataclass(frozen=True, slots=True)
class RescueScope:
    """What to open."""

    namespace: str
    # None when the namespace could not be read. Any entry that does not exclude it by name may then apply.
    labels: Mapping[str, str] | None
    includes_workloads: bool = False

    def is_blocked_by(self, webhook: Webhook) -> bool:
        resources = (PODS, *_WORKLOADS) if self.includes_workloads else (PODS,)
        if not (webhook.fails_closed and any(map(webhook.operations_on, resources))):
            return False
        if self.labels is None:
            return not _excludes_by_name(webhook.raw, self.namespace)
        return _selector(webhook.raw).matches({**self.labels, NAME_LABEL: self.namespace})


class WebhookChange(NamedTuple):
    configuration: WebhookConfiguration
    # The entries whose selector changes.
    webhooks: tuple[str, ...]
    patch: Json


def opening(
    configuration: WebhookConfiguration, scope: RescueScope, now: float, *, fills_template: bool
) -> WebhookChange | None:
    """None when no entry is in the way."""
    record, namespace = record_of(configuration), scope.namespace
    names = tuple(each.name for each in configuration.webhooks if scope.is_blocked_by(each))
    if not names:
        return None
    annotations: Json = {}
    template = configuration.annotations.get(TEMPLATE_ANNOTATION)
    if fills_template and not template:
        annotations[TEMPLATE_ANNOTATION] = orjson.dumps(_without(configuration, record, record.namespaces)).decode()
        record = replace(record, template_was="absent" if template is None else "empty")
    earlier = record.namespaces.get(namespace, Opening(now, ()))
    opened = Opening(earlier.since, tuple(dict.fromkeys((*earlier.webhooks, *names))))
    annotations[RECORD_ANNOTATION] = replace(record, namespaces={**record.namespaces, namespace: opened}).encode()
    entries = [
        _with_expressions(each.raw, [*_expressions(each.raw), exclusion(namespace)]) if each.name in names else each.raw
        for each in configuration.webhooks
    ]
    return _change(configuration, entries, annotations)


def closing(configuration: WebhookConfiguration, namespace: str) -> WebhookChange | None:
    """None when the record does not name the namespace."""
    record = record_of(configuration)
    if namespace not in record.namespaces:
        return None
    entries = _without(configuration, record, [namespace])
    others = {name: opened for name, opened in record.namespaces.items() if name != namespace}
    annotations: Json = {RECORD_ANNOTATION: replace(record, namespaces=others).encode() if others else None}
    # A manager that has run since may have dropped entries, and the template is then their only copy.
    if not others and record.template_was and _template(configuration) == entries:
        annotations[TEMPLATE_ANNOTATION] = "" if record.template_was == "empty" else None
    return _change(configuration, entries, annotations)


def exclusion(namespace: str) -> Json:
    return {"key": NAME_LABEL, "operator": "NotIn", "values": [namespace]}


def reverted(configuration: WebhookConfiguration, namespace: str) -> list[str]:
    """The entries that the record names, and from which someone else has since taken the exclusion."""
    names = _opened(record_of(configuration), namespace)
    entries = (each for each in configuration.webhooks if each.name in names)
    return [each.name for each in entries if not _excludes_by_name(each.raw, namespace)]


def leftovers(change: WebhookChange, namespace: str) -> list[str]:
    """Where this closing leaves the namespace excluded, because others have reworded or copied our expression."""
    configuration = change.configuration
    names = _opened(record_of(configuration), namespace)
    live = change.patch.get("webhooks") or [each.raw for each in configuration.webhooks]
    return [
        f"{entry['name']} in {place}"
        for place, entries in (
            (repr(configuration), live),
            (f"the {TEMPLATE_ANNOTATION} annotation of {configuration!r}", _template(configuration)),
        )
        for entry in entries
        if entry.get("name") in names and _excludes_by_name(entry, namespace)
    ]


def _change(configuration: WebhookConfiguration, entries: list[Json], annotations: Json) -> WebhookChange:
    names = tuple(old.name for old, new in zip(configuration.webhooks, entries, strict=True) if old.raw != new)
    patch: Json = {"metadata": {"resourceVersion": configuration.resource_version, "annotations": annotations}}
    return WebhookChange(configuration, names, patch | ({"webhooks": entries} if names else {}))


def _opened(record: RescueRecord, namespace: str) -> tuple[str, ...]:
    return record.namespaces[namespace].webhooks if namespace in record.namespaces else ()


def _without(configuration: WebhookConfiguration, record: RescueRecord, namespaces: Collection[str]) -> list[Json]:
    """The entries, less what we added to them for these namespaces."""
    entries = []
    for webhook in configuration.webhooks:
        ours = [exclusion(name) for name in namespaces if webhook.name in _opened(record, name)]
        present = _expressions(webhook.raw)
        kept = [each for each in present if each not in ours]
        entries.append(webhook.raw if kept == present else _with_expressions(webhook.raw, kept))
    return entries


def _template(configuration: WebhookConfiguration) -> list[Json]:
    try:
        entries = orjson.loads(configuration.annotations.get(TEMPLATE_ANNOTATION, ""))
        return [entry for entry in entries if _selector(entry) is not None]
    except (orjson.JSONDecodeError, InvalidField, TypeError, AttributeError):
        # Nothing validates this annotation, and one that is unreadable must not stand in the way of closing.
        return []


def _selector(entry: Json) -> Selector:
    return Selector.from_json(entry.get("namespaceSelector"), "namespaceSelector")


def _excludes_by_name(entry: Json, namespace: str) -> bool:
    return any(each.key == NAME_LABEL and not each.admits(namespace) for each in _selector(entry).requirements)


def _expressions(entry: Json) -> list[Json]:
    return (entry.get("namespaceSelector") or {}).get("matchExpressions") or []


def _with_expressions(entry: Json, expressions: list[Json]) -> Json:
    rest = {key: value for key, value in (entry.get("namespaceSelector") or {}).items() if key != "matchExpressions"}
    return entry | {"namespaceSelector": rest | ({"matchExpressions": expressions} if expressions else {})}
