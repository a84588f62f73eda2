"""What all kinds that we plan for have in common."""

from collections.abc import Hashable, Iterator
from typing import ClassVar

from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.official import KRUISE_MANAGER, Official
from kubectl_kruise.model.resources import Json

UID = "uid"


class Managed(Object):
    """An object that has a planner.

    A view is built from any JSON. A property raises InvalidField when its own field is wrong, so whatever is
    sound in an invalid object can still be shown.
    """

    # How a target may name the kind, besides its plural or kind with the group. The first is the one that we print.
    spellings: ClassVar[tuple[str, ...]]
    # The spelling of another kind that users call by the same name, and may have meant.
    namesake: ClassVar[str] = ""
    official_controller: ClassVar[Official] = KRUISE_MANAGER
    event_source: ClassVar[str]
    # A kind that another controller always runs: it is shown only when named, and never reconciled.
    is_read_only: ClassVar[bool] = False
    # Whether its planner has cleaning up to do once it is being deleted.
    is_finalized_by_planner: ClassVar[bool] = False
    # Whether an update that recreates a pod deletes its PVCs.
    loses_pvcs_by_recreation: ClassVar[bool] = False

    def __repr__(self) -> str:
        return f"{self.spellings[0]}/{self.name}"

    @classmethod
    def needs(cls, manager: Manager) -> tuple[type[Object], ...]:
        """The other objects that its planner cannot do without."""
        return ()

    @classmethod
    def consults(cls, manager: Manager) -> tuple[type[Object], ...]:
        """Those that its planner reads if they are installed and may be read."""
        return ()

    @classmethod
    def is_affected_by(cls, old: Object | None, new: Object | None) -> bool:
        """Whether a change to an object that has no namespace, such as a node, calls for a new plan."""
        return False

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # Its managedFields tell through which API version the spec came.
        return raw

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield UID, self.uid

    @property
    def is_observed(self) -> bool:
        """Whether a controller has acted on the present spec."""
        return self.status.get("observedGeneration") == self.generation

    @property
    def is_being_finalized(self) -> bool:
        return self.is_deleting and self.is_finalized_by_planner

    @property
    def is_ours_to_run(self) -> bool:
        """False if no plan of ours will ever write for it, so that it is no reason to keep a loop running."""
        return True

    @property
    def loses_pvcs_with_pod(self) -> bool:
        """Whether a pod's PVCs go when somebody other than the controller deletes it."""
        return False

    @property
    def risks_pvcs(self) -> bool:
        """Whether it has PVCs that a recreated pod would take with it."""
        return self.loses_pvcs_by_recreation and bool(self.spec.get("volumeClaimTemplates"))

    @property
    def spec_versions(self) -> set[str]:
        """The API versions through which the spec was written."""
        entries = self.metadata.get("managedFields") or ()
        writers = (entry for entry in entries if "f:spec" in (entry.get("fieldsV1") or ()))
        return {entry.get("apiVersion", "").rpartition("/")[2] for entry in writers if not entry.get("subresource")}

    def validate(self, manager: Manager) -> None:
        """Raise InvalidField for whatever the official webhook would refuse, or we cannot honour."""
