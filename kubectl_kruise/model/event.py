"""An Event. Events expire, so one can support a conclusion, while the lack of one proves nothing."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import EVENTS, Json
from kubectl_kruise.model.snapshot import Snapshot

_ABOUT = "about"

DRY_RUN_ACCEPTED = "DryRunAccepted"
DRY_RUN_REFUSED = "DryRunRefused"
DRY_RUN_TIMED_OUT = "DryRunTimedOut"


class Event(Object):
    resource = EVENTS

    @property
    def reason(self) -> str:
        return self.raw.get("reason") or ""

    @property
    def message(self) -> str:
        return self.raw.get("message") or ""

    @property
    def container(self) -> str:
        """The container that it is about, if any."""
        return str(self.about.get("fieldPath") or "").partition("{")[2].removesuffix("}")

    @property
    def is_warning(self) -> bool:
        return self.raw.get("type") == "Warning"

    @property
    def last_seen_at(self) -> float:
        stamps = (self.raw.get("series") or {}).get("lastObservedTime"), self.raw.get("lastTimestamp")
        return parse_time(stamps[0] or stamps[1] or self.raw.get("eventTime")) or self.created_at or 0

    @property
    def first_seen_at(self) -> float:
        return parse_time(self.raw.get("firstTimestamp") or self.raw.get("eventTime")) or self.last_seen_at

    @property
    def count(self) -> int:
        return (self.raw.get("series") or {}).get("count") or self.raw.get("count") or 1

    @property
    def about(self) -> Json:
        return self.raw.get("involvedObject") or {}

    @property
    def related(self) -> Json:
        return self.raw.get("related") or {}

    @property
    def reporter(self) -> str:
        return self.raw.get("reportingComponent") or (self.raw.get("source") or {}).get("component") or ""

    @property
    def host(self) -> str:
        """The node whose kubelet reported it, if one did."""
        return (self.raw.get("source") or {}).get("host") or ""

    @property
    def is_dry_run(self) -> bool:
        return self.reason in (DRY_RUN_ACCEPTED, DRY_RUN_REFUSED, DRY_RUN_TIMED_OUT)

    def index_keys(self) -> Iterator[Hashable]:
        yield _ABOUT, self.about.get("uid")


def events_about(item: Object, snapshot: Snapshot) -> list[Event]:
    """Newest first."""
    events = snapshot.filed_under(Event, (_ABOUT, item.uid))
    return sorted(events, key=lambda event: (event.last_seen_at, event.name), reverse=True)


def dry_run_event(workload: Object, reason: str, message: str, now: float) -> Event:
    """What the server said to a dry run of the workload's next pod.

    It is never sent to the cluster. It takes this form so that a dump can carry it like any other evidence.
    """
    involved: Json = {"kind": workload.resource.kind, "name": workload.name, "uid": workload.uid}
    return Event(
        {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": f"{workload.name}.dry-run.{workload.uid}", "namespace": workload.namespace},
            "involvedObject": involved | {"namespace": workload.namespace},
            "source": {"component": "kubectl-kruise"},
            "type": "Normal" if reason == DRY_RUN_ACCEPTED else "Warning",
            "reason": reason,
            "message": message,
            "lastTimestamp": format_time(now),
        }
    )


def last_log_event(pod: Object, container: str, text: str) -> Event:
    """The end of a container's previous log. It is about no object, so that nothing takes it for one's event."""
    return Event({"metadata": {"name": f"{pod.uid}/{container}", "namespace": pod.namespace}, "message": text})


def last_log(pod: Object, container: str, snapshot: Snapshot) -> str:
    event = snapshot.get(Event, pod.namespace, f"{pod.uid}/{container}")
    return event.message if event else ""
