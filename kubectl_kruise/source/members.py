"""Reads a workload's pods and revisions by its selector, and not all that share its namespace."""

from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import View
from kubectl_kruise.source.reader import Reader


def selected_by(reader: Reader, owner: Json, view: type[View]) -> list[View]:
    selector = Selector.from_json(owner.get("spec", {}).get("selector"), "spec.selector")
    return reader.every(view, owner["metadata"]["namespace"], selector=str(selector))


def controlled_by(reader: Reader, owner: Json, view: type[View]) -> list[View]:
    return [each for each in selected_by(reader, owner, view) if each.controller_uid == owner["metadata"]["uid"]]
