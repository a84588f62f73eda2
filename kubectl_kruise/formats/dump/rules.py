"""The rules of a dump: those for what any kind may have, joined with those that each kind declares."""

import re
from collections.abc import Mapping

from kubectl_kruise.formats.dump.clear_fields import ANNOTATIONS, KINDS, SHAPES
from kubectl_kruise.kind_api.dump_rules import WORKLOAD_FIELDS, DumpRules
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.template import schema, table
from kubectl_kruise.model.workload import Workload

_ENTRY = re.compile(r"([^:=]+)(?::(\w+)|(=.+))?")


class Rules:
    def __init__(self, kinds: Registry) -> None:
        defaults = (
            DumpRules(view, WORKLOAD_FIELDS) if issubclass(view, Workload) else DumpRules(view)
            for view in (kind.view for kind in kinds)
        )
        rules = (*defaults, *(each for kind in kinds for each in kind.dump))
        self._by_resource = {each.view.resource: each for each in rules}
        self.declared = list(self._by_resource.values())
        clear = KINDS | {each.view.resource.kind: each.clear for each in self.declared}
        self.shapes = SHAPES | {f"kind {kind}": f"+Object {entries}" for kind, entries in clear.items()}
        for each in self.declared:
            for name, entries in each.shapes.items():
                # One kind's shape must never uncover another's text.
                assert name not in {*table.SHAPES, *self.shapes}, f"{name} is taken"
                self.shapes[name] = entries
        tables = (ANNOTATIONS, *(each.annotations for each in self.declared))
        self.annotations = {key: rule for each in tables for rule, keys in each.items() for key in keys.split()}
        self._fields: dict[str, Mapping[str, str]] = {}

    def of(self, view: type[Object]) -> DumpRules:
        return self._by_resource.get(view.resource) or DumpRules(view)

    def of_kind(self, kind: str) -> str:
        return f"kind {kind}" if f"kind {kind}" in self.shapes else "Object"

    def of_field(self, rule: str, field: str) -> str:
        rules = self._fields_of(rule)
        return rules.get(field) or rules.get("*") or ("secret" if rule == "secret" else "masked")

    def _fields_of(self, shape: str) -> Mapping[str, str]:
        if shape not in self._fields:
            rules = _from_template_table(shape) if shape in table.SHAPES else {}
            for entry in self.shapes.get(shape, "").split():
                if entry.startswith("+"):
                    rules.update(self._fields_of(entry[1:]))
                else:
                    match = _ENTRY.fullmatch(entry)
                    assert match, entry
                    rules[match[1]] = match[2] or match[3] or "clear"
            self._fields[shape] = rules
        return self._fields[shape]


def _from_template_table(shape: str) -> dict[str, str]:
    rules = {}
    # The newest version comes last and wins. An older one has a field or two that it dropped.
    for name, field in (*schema.fields_of(shape, (1, 7)).items(), *schema.fields_of(shape, NEWEST_VERSION).items()):
        if field.kind in table.SHAPES:
            rules[name] = field.kind
        elif field.kind not in ("string", "any"):
            rules[name] = "Numbers" if field.collection is dict else "number"
    return rules
