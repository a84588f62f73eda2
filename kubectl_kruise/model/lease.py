"""A Lease: who says that it is the one writer, and until when."""

from collections.abc import Mapping
from contextlib import suppress

from kubectl_kruise.common.manager_flags import parse_gates, parse_version
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import LEASES

# Our instances keep each other out with a Lease of this name in each namespace that they write to.
OWN_LEASE = "kubectl-kruise"
DEFAULT_LEASE_SECONDS = 15

# Whose words the other annotations are. An earlier release takes a Lease over, and leaves its annotations as they were.
HOLDER_ANNOTATION = "kubectl-kruise.io/holder"
VERSION_ANNOTATION = "kubectl-kruise.io/kruise-version"
GATES_ANNOTATION = "kubectl-kruise.io/feature-gates"
# On a Lease that is rarely renewed: the namespace of the one that its holder renews all the time.
HEARTBEAT_ANNOTATION = "kubectl-kruise.io/heartbeat-namespace"
OWN_ANNOTATIONS = (HOLDER_ANNOTATION, VERSION_ANNOTATION, GATES_ANNOTATION, HEARTBEAT_ANNOTATION)


def manager_annotations(manager: Manager) -> dict[str, str]:
    """Tell other commands which kruise-manager the holder behaves as."""
    gates = ",".join(f"{name}={str(is_on).lower()}" for name, is_on in sorted(manager.gates.items()))
    return {VERSION_ANNOTATION: ".".join(map(str, manager.version)), GATES_ANNOTATION: gates}


class Lease(Object):
    resource = LEASES

    @property
    def holder(self) -> str:
        return self.spec.get("holderIdentity") or ""

    @property
    def duration(self) -> int:
        return self.spec.get("leaseDurationSeconds") or DEFAULT_LEASE_SECONDS

    @property
    def renewed_at(self) -> float | None:
        return parse_time(self.spec.get("renewTime") or self.spec.get("acquireTime"))

    @property
    def expires_at(self) -> float:
        """By its holder's clock, which may be wrong."""
        return (self.renewed_at or 0) + self.duration

    def is_live(self, now: float) -> bool:
        return bool(self.holder) and now < self.expires_at

    @property
    def heartbeat_namespace(self) -> str:
        return self._said_by_holder.get(HEARTBEAT_ANNOTATION, "")

    def held_until(self, heartbeat: "Lease | None") -> float:
        """Earlier than `expires_at` if its holder's heartbeat Lease shows that it is gone. None is an unread one."""
        if heartbeat is None or not self.heartbeat_namespace:
            return self.expires_at
        alive_until = heartbeat.expires_at if heartbeat.holder == self.holder else 0
        # However long a Lease lasts, its holder writes only just after renewing it.
        return min(self.expires_at, max(alive_until, (self.renewed_at or 0) + DEFAULT_LEASE_SECONDS))

    @property
    def manager_settings(self) -> tuple[KruiseVersion, Mapping[str, bool]] | None:
        """The version and the gates that its holder follows, if it says so."""
        with suppress(KeyError, ValueError):
            said = self._said_by_holder
            return parse_version(said[VERSION_ANNOTATION]), parse_gates([said[GATES_ANNOTATION]])
        return None

    @property
    def _said_by_holder(self) -> Mapping[str, str]:
        return self.annotations if self.holder and self.annotations.get(HOLDER_ANNOTATION) == self.holder else {}
