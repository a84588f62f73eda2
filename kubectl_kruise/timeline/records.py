"""Finds things by name, since what has been deleted has no UID to be found by."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.controller_events import PodWrite, pod_write
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Subject:
    """An object of a registered kind, which may be gone."""

    kind: Kind
    namespace: str
    name: str
    live: Managed | None

    def __repr__(self) -> str:
        return f"{self.kind.view.kind_name()}/{self.name}"

    def is_named_by(self, reference: Json) -> bool:
        resource, group = self.kind.view.resource, str(reference.get("apiVersion") or "").rpartition("/")[0]
        return (group, reference.get("kind"), reference.get("name")) == (resource.group, resource.kind, self.name)

    def could_name(self, pod: str) -> bool:
        return workload_name(self.kind, pod) == self.name


def workload_name(kind: Kind, pod: str) -> str:
    """That of the object of this kind which would give a pod this name. Empty if none would."""
    found = re.fullmatch(kind.traces.pod_name, pod) if kind.traces.pod_name else None
    return found[1] if found else ""


class Records:
    def __init__(self, snapshot: Snapshot, kinds: Registry, partial: Collection[type[Object]] = ()) -> None:
        """Of the kinds in `partial`, the snapshot may hold only some."""
        self.snapshot, self.kinds, self._partial = snapshot, kinds, partial
        # By namespace and kind, and then by name.
        self._events: dict[tuple[str, str], dict[str, list[Event]]] = defaultdict(lambda: defaultdict(list))
        self.writes: dict[Event, PodWrite] = {}
        self._writes_to: dict[tuple[str, str], list[PodWrite]] = defaultdict(list)
        for event in sorted(snapshot.all(Event), key=lambda each: (each.last_seen_at, each.name)):
            about = event.about
            if about.get("name") and not event.is_dry_run:
                self._events[about.get("namespace") or "", about.get("kind") or ""][about["name"]].append(event)
                if write := pod_write(event):
                    self.writes[event] = write
                    self._writes_to[event.namespace, write.pod].append(write)

    def knows(self, view: type[Object]) -> bool:
        """Whether one that is not in the snapshot is not in the cluster."""
        return view not in self.snapshot.unknown and view not in self._partial

    def subject(self, view: type[Managed], namespace: str, name: str) -> Subject:
        place = namespace if view.resource.namespaced else ""
        return Subject(self.kinds.of(view), place, name, self.snapshot.get(view, place, name))

    def subject_of(self, item: Managed) -> Subject:
        return Subject(self.kinds.of(item), item.namespace, item.name, item)

    def referred_to(self, reference: Json, namespace: str) -> Subject | None:
        resource = self.kinds.resource_of(reference)
        return self.subject(self.kinds[resource].view, namespace, reference.get("name") or "") if resource else None

    def events(self, view: type[Object], namespace: str) -> dict[str, list[Event]]:
        """By the name of what they are about, oldest first."""
        return self._events.get((namespace, view.resource.kind), {})

    def events_of(self, subject: Subject) -> list[Event]:
        named = self.events(subject.kind.view, subject.namespace).get(subject.name, ())
        return [each for each in named if subject.is_named_by(each.about)]

    def writes_to(self, namespace: str, pod: str) -> list[PodWrite]:
        return self._writes_to.get((namespace, pod), [])

    def pods_named_like(self, subject: Subject) -> list[str]:
        """The names of the pods, present or in Events, that it could have made."""
        return [name for name in self._pod_names.get((subject.namespace, subject.name), ()) if subject.could_name(name)]

    @cached_property
    def actors(self) -> dict[Managed, list[Managed]]:
        return ClusterFacts(self.snapshot, Context(0, Manager(), kinds=self.kinds), 0).actors

    @cached_property
    def _pod_names(self) -> dict[tuple[str, str], set[str]]:
        """Each under every beginning that ends before a dash."""
        pods = {(pod.namespace, pod.name) for pod in self.snapshot.all(Pod)}
        pods.update((place, name) for (place, kind), named in self._events.items() if kind == "Pod" for name in named)
        index = defaultdict(set)
        for namespace, name in pods.union(self._writes_to):
            for dash in re.finditer("-", name):
                index[namespace, name[: dash.start()]].add(name)
        return index
