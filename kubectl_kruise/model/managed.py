"""What all kinds that a controller runs have in common."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION, Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot

UID = "uid"


class Managed(Object):
    """An object that a controller runs, and that a command line can name.

    A view is built from any JSON. A property raises InvalidField when its own field is wrong, so whatever is
    sound in an invalid object can still be shown.
    """

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # Its managedFields tell through which API version the spec came.
        return raw

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield UID, self.uid

    def own_pods(self, snapshot: Snapshot) -> list[Pod]:
        """Those that it owns, or has other objects own for it."""
        return snapshot.owned_by(Pod, self)

    @property
    def last_applied(self) -> Json:
        return self.json_annotation(LAST_APPLIED_ANNOTATION)

    @property
    def is_observed(self) -> bool:
        """Whether a controller has acted on the present spec."""
        return self.status.get("observedGeneration") == self.generation

    @property
    def is_being_finalized(self) -> bool:
        """Whether it is being deleted, and its planner has cleaning up to do."""
        return False

    @property
    def is_run_of_owner(self) -> bool:
        """Whether it is one of the runs of an AdvancedCronJob."""
        return any(each.get("kind") == "AdvancedCronJob" and each.get("controller") for each in self.owners)

    @property
    def is_ours_to_run(self) -> bool:
        """False if no plan of ours will ever write for it, so that it is no reason to keep a loop running."""
        return True

    @property
    def spec_versions(self) -> set[str]:
        """The API versions through which the spec was written."""
        entries = self.metadata.get("managedFields") or ()
        writers = (entry for entry in entries if "f:spec" in (entry.get("fieldsV1") or ()))
        return {entry.get("apiVersion", "").rpartition("/")[2] for entry in writers if not entry.get("subresource")}

    @classmethod
    def convert(cls, raw: Json, version: str) -> Json | None:
        """Its labels, annotations and spec in another version, as the official webhook gives them, or None."""
        return None

    @classmethod
    def convert_place(cls, place: tuple[str, ...], version: str) -> list[tuple[str, ...]]:
        """Where the field that these keys lead to is, after a conversion to this version."""
        return [place]

    def rolling_patch(self, **fields: object) -> Json:
        """The merge patch that sets these fields of its rolling update."""
        return {"spec": {"updateStrategy": {"rollingUpdate": fields}}}

    @property
    def hold_patch(self) -> Json:
        """The merge patch that keeps every pod on its old template. Empty for a kind that no release can hold."""
        return {}

    def validate(self, manager: Manager) -> None:
        """Raise InvalidField for whatever the official webhook would refuse, or we cannot honour."""
