"""Which objects of a snapshot bear on one target."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.model.controller_events import DELETED_PVC, VOLUME_ANNOTATION, PodWrite, is_about_pvc
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.volume import Volume, volumes_claimed_in
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.timeline.records import Records, Subject, workload_name


class PVCOrigin(NamedTuple):
    """What the name of a PVC says of it."""

    owner: Subject
    pod: str
    template: str


class Trail:
    """Of the first subject and all that it leads to, or else of one pod, whose owners the subjects then are."""

    def __init__(self, records: Records, namespace: str, subjects: Sequence[Subject], only_pod: str = "") -> None:
        self.records, self.snapshot = records, records.snapshot
        self.namespace, self.subjects, self.only_pod = namespace, subjects, only_pod

    @classmethod
    def of(cls, records: Records, subject: Subject) -> "Trail":
        found = [subject.live] if subject.live else []
        # The list grows as it is walked.
        for item in found:
            found += [x for x in _related(records, item) if isinstance(x, Managed) and x not in found]
        return cls(records, subject.namespace, [subject, *map(records.subject_of, found[1:])])

    @classmethod
    def of_pod(cls, records: Records, namespace: str, name: str) -> "Trail":
        pod = records.snapshot.get(Pod, namespace, name)
        references = pod.owners if pod else [each.event.about for each in records.writes_to(namespace, name)]
        owners = [owner for each in references if (owner := records.referred_to(each, namespace))]
        if not references and not pod:
            alike = (records.subject(kind.view, namespace, workload_name(kind, name)) for kind in records.kinds)
            owners = [each for each in alike if each.live]
        return cls(records, namespace, owners[:1], name)

    def __repr__(self) -> str:
        return f"pod/{self.only_pod}" if self.only_pod else repr(self.subjects[0])

    @property
    def live(self) -> Object | None:
        return self.snapshot.get(Pod, self.namespace, self.only_pod) if self.only_pod else self.subjects[0].live

    @property
    def is_empty(self) -> bool:
        return not (self.live or self.pods or self.evidence)

    @property
    def may_have_pvcs(self) -> bool:
        """Whether it is worth reading every PersistentVolume."""
        owners = (each for each in self.subjects if each.kind.traces.reuse)
        has_templates = any(not each.live or self._template_names[each] for each in owners)
        return has_templates or bool(self._mounted or self.pvc_events) or not (self.subjects or self.live)

    @property
    def lacks_pods(self) -> bool:
        """Whether Events tell of pods that are not among its own."""
        return not {pod.name for pod in self.pods} >= self.known_pods | self.presumed_pods

    @property
    def namesakes(self) -> list[Object]:
        """What exists under the names of its pods and PVCs. Without these, a dump would make them look deleted."""
        alike = (name for each in self.subjects for name in self.records.pods_named_like(each))
        pods = (self.snapshot.get(Pod, self.namespace, name) for name in sorted({*self.known_pods, *alike}))
        told = {each.related.get("name") for each in self.pvc_events}
        pvcs = self.snapshot.all(PVC, self.namespace) if self.namespace else ()
        return [*filter(None, pods), *(each for each in pvcs if each.name in told or self.is_own_pvc(each.name))]

    @cached_property
    def evidence(self) -> list[Object]:
        """The Events, volumes and nodes that tell of it."""
        events = (*self.events, *(each.event for each in self.writes), *self.pod_events, *self.pvc_events)
        return [*dict.fromkeys([*events, *self.volumes, *self.nodes, *self.node_events])]

    @cached_property
    def actors(self) -> list[Subject]:
        """The objects that act on the subjects, such as a Rollout."""
        own = [each.live for each in self.subjects if each.live and not self.only_pod]
        ties = [tie for kind in self.records.kinds if kind.influence for tie in kind.influence.evidence]
        found = [actor for item in own for actor in self.records.actors.get(item, ())]
        found += [each for item in own for tie in ties for each in tie.among(self.snapshot, item)]
        return [self.records.subject_of(each) for each in dict.fromkeys(found) if each not in own]

    @cached_property
    def _all_events(self) -> list[Event]:
        """Those of the subjects, and of what makes pods for them, such as a ReplicaSet."""
        events = [event for each in (*self.subjects, *self.actors) for event in self.records.events_of(each)]
        for item in (x for each in self.subjects if each.live for x in _related(self.records, each.live)):
            if not isinstance(item, Managed | Pod):
                events += self.records.events(type(item), item.namespace).get(item.name, ())
        return [*dict.fromkeys(events)]

    @cached_property
    def events(self) -> list[Event]:
        """Those that tell of no write to a pod or a PVC."""
        others = (each for each in self._all_events if each not in self.records.writes and not is_about_pvc(each))
        return [] if self.only_pod else [*others]

    @cached_property
    def writes(self) -> list[PodWrite]:
        """Oldest first."""
        if self.only_pod:
            return [each._replace(unnamed=0) for each in self.records.writes_to(self.namespace, self.only_pod)]
        found = filter(None, map(self.records.writes.get, self._all_events))
        return sorted(found, key=lambda each: each.event.last_seen_at)

    @cached_property
    def pods(self) -> list[Pod]:
        if self.only_pod:
            return [self.live] if isinstance(self.live, Pod) else []
        found = [pod for each in self.subjects if each.live for pod in each.live.own_pods(self.snapshot)]
        for subject in (each for each in self.subjects if not each.live):
            pods = self.snapshot.all(Pod, subject.namespace)
            found += [pod for pod in pods if any(map(subject.is_named_by, pod.owners))]
        return sorted(set(found), key=lambda pod: (pod.namespace, pod.name))

    @cached_property
    def known_pods(self) -> set[str]:
        """The names of the pods that an owner reference or a controller's Event ties to it."""
        return {*(pod.name for pod in self.pods), *(each.pod for each in self.writes), self.only_pod} - {""}

    @cached_property
    def presumed_pods(self) -> set[str]:
        """Those that only their name ties to it. None, if another workload is seen to name its pods alike."""
        found: set[str] = set()
        for subject in () if self.only_pod else self.subjects:
            alike = set(self.records.pods_named_like(subject)) - self.known_pods
            present = {name: pod for name in alike if (pod := self.snapshot.get(Pod, subject.namespace, name))}
            has_rival = any(pod.owners for pod in present.values())
            if not (has_rival or any(self.records.writes_to(subject.namespace, name) for name in alike)):
                found |= alike - present.keys()
        return found

    @cached_property
    def pod_events(self) -> list[Event]:
        places = {(pod.namespace, pod.name) for pod in self.pods}
        places.update((self.namespace, name) for name in self.known_pods | self.presumed_pods)
        return [event for place, name in sorted(places) for event in self.records.events(Pod, place).get(name, ())]

    def origin_of(self, pvc: str) -> PVCOrigin | None:
        """A PVC is named after its template and its pod, and both may have dashes in their names."""
        for subject in (each for each in self.subjects if each.kind.traces.reuse and f"-{each.name}-" in pvc):
            template, _, end = pvc.rpartition(f"-{subject.name}-")
            pod = f"{subject.name}-{end}"
            if subject.could_name(pod) and self.only_pod in ("", pod):
                is_own = template in self._template_names[subject] if subject.live else not self._has_heir(pvc, subject)
                return PVCOrigin(subject, pod, template) if is_own else None
        return None

    def _has_heir(self, pvc: str, subject: Subject) -> bool:
        """Whether a pod with a longer name fits it too: `data-old-web-0` may be of `web`, or of `old-web`."""
        names = (pod.name for pod in self.snapshot.all(Pod, self.namespace) if f"-{subject.name}-" in pod.name)
        return any(f"-{name.rpartition('-')[0]}-" in pvc for name in names)

    @cached_property
    def _template_names(self) -> dict[Subject, set[str]]:
        """Those that it has, and those that its revisions show it to have had."""
        names = {}
        for subject in self.subjects:
            revisions = self.snapshot.controlled_by(Revision, subject.live) if subject.live else ()
            names[subject] = {*pvc_template_names(subject.live)}.union(*map(mounted_templates, revisions))
        return names

    def is_own_pvc(self, name: str) -> bool:
        is_of_lone_pod = not self.subjects and name.endswith(f"-{self.only_pod}")
        return is_of_lone_pod or name in self._mounted or self.origin_of(name) is not None

    @cached_property
    def _mounted(self) -> set[str]:
        return {name for pod in self.pods if pod.namespace == self.namespace for name in pod.pvc_names}

    @cached_property
    def pvc_events(self) -> list[Event]:
        """Ours about the PVCs that we deleted, and anyone's about the PVCs themselves."""
        ours = (each for each in self._all_events if each.reason == DELETED_PVC and each.related.get("name"))
        found = [each for each in ours if not self.only_pod or each.related["name"].endswith(f"-{self.only_pod}")]
        named = self.records.events(PVC, self.namespace)
        return found + [event for name, events in named.items() if self.is_own_pvc(name) for event in events]

    @cached_property
    def volume_names(self) -> set[str]:
        """Those that our Events name."""
        return {each.annotations.get(VOLUME_ANNOTATION, "") for each in self.pvc_events} - {""}

    @cached_property
    def volumes(self) -> list[Volume]:
        claimed = volumes_claimed_in(self.namespace, self.snapshot)
        found = [each for each in claimed if self.is_own_pvc(each.pvc_reference.get("name") or "")]
        found += filter(None, (self.snapshot.get(Volume, "", name) for name in self.volume_names))
        return sorted(set(found), key=lambda each: each.name)

    @cached_property
    def node_names(self) -> set[str]:
        return {*(pod.node_name for pod in self.pods), *(each.host for each in self.pod_events)} - {""}

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for name in sorted(self.node_names) if (node := self.snapshot.get(Node, "", name))]

    @cached_property
    def node_events(self) -> list[Event]:
        return [event for name in sorted(self.node_names) for event in self.records.events(Node, "").get(name, ())]


def _related(records: Records, item: Managed) -> Iterator[Object]:
    for related in records.kinds.of(item).related:
        yield from related.among(records.snapshot, item) if related.is_narrowed else ()


def pvc_template_names(item: Managed | None) -> list[str]:
    with suppress(InvalidField):
        return [each["metadata"]["name"] for each in item.pvc_templates] if isinstance(item, Workload) else []
    return []


def mounted_templates(revision: Revision) -> set[str]:
    """A revision lacks the PVC templates, but what its containers mount and its volumes lack must be one."""
    with suppress(*MALFORMED):
        spec = (revision.template or {}).get("spec") or {}
        containers = (*(spec.get("containers") or ()), *(spec.get("initContainers") or ()))
        uses: Iterable[str] = (
            use["name"]
            for each in containers
            for key in ("volumeMounts", "volumeDevices")
            for use in each.get(key) or ()
        )
        return {*uses} - {each["name"] for each in spec.get("volumes") or ()}
    return set()
