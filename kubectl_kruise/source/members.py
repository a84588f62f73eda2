"""Reads a workload's pods and revisions by its selector, and not all that share its namespace."""

from collections.abc import Sequence

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.selectors import Requirement, Selector
from kubectl_kruise.model.snapshot import Snapshot, View
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads
from kubectl_kruise.source.related import start_reading, start_strays


def selected_by(reader: Reader, owner: Json, view: type[View]) -> list[View]:
    selector = Selector.from_json(owner.get("spec", {}).get("selector"), "spec.selector")
    return reader.every(view, owner["metadata"]["namespace"], selector=str(selector))


def controlled_by(reader: Reader, owner: Json, view: type[View]) -> list[View]:
    return [each for each in selected_by(reader, owner, view) if each.controller_uid == owner["metadata"]["uid"]]


def covering(workloads: Sequence[Object]) -> Selector:
    """One selector that matches whatever any of theirs does. At worst it is empty, and matches everything."""
    try:
        selectors = {Selector.from_json(each.spec.get("selector"), "spec.selector") for each in workloads}
    except InvalidField:
        return Selector()
    if len(selectors) == 1:
        return selectors.pop()
    allowed = [{key: values for key, how, values in each.requirements if how in ("=", "in")} for each in selectors]
    keys = sorted(set.intersection(*map(set, allowed)))
    unions = (Requirement(key, "in", tuple(sorted({value for each in allowed for value in each[key]}))) for key in keys)
    return Selector(tuple(each for each in unions if len(each.values) <= 4 * MOST_LOOKUPS))


def lacks_revision(workload: Workload, snapshot: Snapshot) -> bool:
    """Whether its status names a revision that was not found, perhaps because its labels were changed."""
    stated = filter(None, (workload.stated_current_revision, workload.stated_update_revision))
    return not all(any(workload.is_named(each, name) for each in workload.revisions(snapshot)) for name in stated)


def read_history(reader: Reader, snapshot: Snapshot, items: Sequence[Managed], namespace: str | None) -> None:
    """Their revisions, without which it fails, and the pods that run them."""
    with Reads(reader, snapshot, namespace) as reads:
        if not isinstance(first := items[0], Workload):
            start_reading(reads, [(item, each) for item in items for each in reader.kinds.of(item).related])
            reads.wait()
            if why := snapshot.unknown.get(Revision) or snapshot.unknown_elsewhere.get(Revision):
                raise UserError(f"the revisions are unknown: {why}")
            return
        selector = covering(items) if len(items) == 1 else Selector()
        reads.every(Pod, namespace, str(selector))
        for text in (str(selector), ""):
            for revision in reads.reader.every(Revision, namespace, selector=text):
                snapshot.put(revision)
            if not lacks_revision(first, snapshot):
                break
        if not selector.is_empty:
            start_strays(reads, first, selector)
