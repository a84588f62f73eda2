"""A Lease: who says that it is the one writer, and until when."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import LEASES
from kubectl_kruise.model.times import parse_time

# Our instances keep each other out with a Lease of this name in each namespace that they write to.
OWN_LEASE = "kubectl-kruise"
DEFAULT_LEASE_SECONDS = 15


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
