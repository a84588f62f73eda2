"""Makes up for what a file lacks that a person, `kubectl neat` or Argo CD has saved: UIDs, owners and statuses."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.hashes import revision_hash
from kubectl_kruise.formats.dump.rules import Rules
from kubectl_kruise.formats.spelling import type_key
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import MADE_UP_UID, Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision, short_hash
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.model.workload import Workload

_Identity = tuple[tuple[str, str], str, str]


def with_uids(items: Sequence[Object], rules: Rules) -> list[Object]:
    """An object without a UID takes the one by which others refer to it, or else one that is made up."""
    references = [(item, reference) for item in items for reference in item.owners]
    unnamed = [item for item in items if not item.uid]
    if not unnamed and all(reference.get("uid") for _, reference in references):
        return list(items)
    # The newest reference wins, since an older one may be to a predecessor of the same name.
    by_age = sorted(items, key=lambda item: item.created_at or 0)
    uids = {identity: uid for item in by_age for identity, uid in _references(item, rules) if uid}
    uids |= {_identity(item.raw, item.namespace, item.name): item.uid for item in items if item.uid}

    def uid_of(identity: _Identity) -> str:
        return uids.get(identity) or f"{MADE_UP_UID}{identity}"

    for item in unnamed:
        item.metadata["uid"] = uid_of(_identity(item.raw, item.namespace, item.name))
    for item, reference in references:
        reference["uid"] = reference.get("uid") or uid_of(_identity(reference, item.namespace, reference["name"]))
    workloads = [type(each)(each.raw) for each in items if isinstance(each, Workload)]
    for item in unnamed:
        if isinstance(item, Pod | Revision) and not item.owners:
            item.metadata["ownerReferences"] = [each.owner_reference() for each in workloads if _selects(each, item)][
                :1
            ]
    return [type(item)(item.raw) for item in items]


def _identity(typed: Json, namespace: str, name: str) -> _Identity:
    return type_key(typed.get("apiVersion", ""), typed.get("kind", "")), namespace, name


def _references(item: Object, rules: Rules) -> Iterator[tuple[_Identity, str]]:
    for reference in item.owners:
        yield _identity(reference, item.namespace, reference["name"]), reference.get("uid", "")
    for each in rules.declared:
        if named := each.referred_to_by(item):
            resource = each.view.resource
            yield (type_key(resource.api_version, resource.kind), item.namespace, named[0]), named[1]


def _selects(workload: Workload, item: Object) -> bool:
    with suppress(InvalidField):
        return workload.namespace == item.namespace and workload.selector.matches(item.labels)
    return False


def missing_members(workload: Workload, snapshot: Snapshot) -> Iterator[type[Object]]:
    """The kinds that it may well have, and of which the file holds none that are its own."""
    is_empty = bool(workload.status) and not any(map(workload.status.get, ("replicas", "currentNumberScheduled")))
    if not (is_empty or snapshot.owned_by(Pod, workload)):
        yield Pod
    if not snapshot.owned_by(Revision, workload):
        yield Revision
    with suppress(InvalidField):
        if workload.pvc_templates and not workload.pvcs(snapshot):
            yield PVC


def as_stored(workload: Workload, snapshot: Snapshot, manager: Manager) -> Workload:
    """With the defaults and the generation that its revisions and pods show it to have in the cluster."""
    with suppress(InvalidField):
        template = with_webhook_defaults(workload.template, manager.version, host_ports=manager.defaults_host_ports)
        defaulted = type(workload)(workload.raw | {"spec": workload.spec | {"template": template}})
        if not _has_run(workload, snapshot, manager) and _has_run(defaulted, snapshot, manager):
            workload = defaulted
    stated = (each for each in workload.revisions(snapshot) if workload.is_named(each, workload.stated_update_revision))
    with suppress(InvalidField):
        if any(not each.holds(workload.revision_data(manager.version), manager.version) for each in stated):
            return workload
    # The lack of a generation or a status does not show that the controller is behind.
    generation = workload.generation or workload.status.get("observedGeneration", 0)
    status = workload.status or {"observedGeneration": generation}
    return type(workload)(workload.raw | {"metadata": workload.metadata | {"generation": generation}, "status": status})


def _has_run(workload: Workload, snapshot: Snapshot, manager: Manager) -> bool:
    data = workload.revision_data(manager.version)
    hashes = {short_hash(pod.revision_label) for pod in snapshot.owned_by(Pod, workload)}
    is_recorded = any(each.holds(data, manager.version) for each in workload.revisions(snapshot))
    return is_recorded or revision_hash(data, workload.collision_count) in hashes
