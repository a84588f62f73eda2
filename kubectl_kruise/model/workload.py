"""What the kinds that run pods have in common."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.names import DNS_LABEL_RULE, is_dns_label
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.lifecycle import Lifecycle
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import HASH_LABEL, Revision
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template, differences, format_path, revision_data, validate_template
from kubectl_kruise.model.update_policy import UpdatePolicy

ANOTHER_NAME = "create a workload of another name"


class Workload(Managed):
    """Runs pods from a template, and keeps each template that it has had as a revision."""

    revision_hash_label: ClassVar[str] = HASH_LABEL
    # Whether an old revision that a pod still uses counts against revisionHistoryLimit.
    limit_counts_used_revisions: ClassVar[bool] = False
    # Whether the official mutating webhook fills in defaults when its template is written.
    is_template_defaulted: ClassVar[bool] = True
    # The status condition that reports a failed update of a pod, if the kind has one.
    update_failure_condition: ClassVar[str] = ""
    # Whether its official webhook looks at the template's containers and volumes.
    checks_containers: ClassVar[bool] = True
    # Why its pods are recreated under `UpdatePolicy.RECREATE`, in the words of its own spec.
    recreation_reason: ClassVar[str] = "the update strategy is ReCreate"
    # Whether a pod that lacks the InPlaceUpdateReady gate must be recreated.
    in_place_needs_gate: ClassVar[bool] = False
    # Whether an update that recreates a pod deletes its PVCs.
    loses_pvcs_by_recreation: ClassVar[bool] = False
    # Whether it still owns PVCs once their templates are taken out of its spec.
    keeps_pvcs_without_templates: ClassVar[bool] = False
    # Whether the nodes decide which pods it has.
    follows_nodes: ClassVar[bool] = False
    # A gate of which its planner assumes nothing while the gates are unread.
    unassumed_gate: ClassVar[str] = ""

    @classmethod
    def bears_on_pods(cls, place: tuple[str, ...]) -> bool:
        """Whether the field that these keys lead to can change what becomes of its pods."""
        return place[0] == "spec"

    @cached_property
    def fields(self) -> Fields:
        return Fields(self.raw.get("spec"), "spec")

    @cached_property
    def selector(self) -> Selector:
        fields = self.fields.section("selector", known=("matchLabels", "matchExpressions"))
        selector = Selector.from_json(fields.raw, fields.path)
        if selector.is_empty:
            raise InvalidField("spec.selector", "must have at least one label or expression")
        return selector

    @property
    def template(self) -> Json:
        return self.fields.section("template").raw

    @cached_property
    def pvc_templates(self) -> list[Json]:
        templates = list(self.fields.sections("volumeClaimTemplates"))
        taken: set[str] = set()
        for template in templates:
            metadata = template.section("metadata")
            name, path = metadata.text("name"), metadata.path_of("name")
            if not is_dns_label(name):
                raise InvalidField(
                    path, "is not a volume name" if name else "is required", remedy=f"use {DNS_LABEL_RULE}"
                )
            if name in taken:
                raise InvalidField(path, f"{name!r} is used twice")
            taken.add(name)
            metadata.text_map("labels")
            metadata.text_map("annotations")
            metadata.texts("finalizers")
            template.section("spec")
            for owner in metadata.sections("ownerReferences"):
                if not owner.text("uid"):
                    raise InvalidField(owner.path_of("uid"), "is required")
        return [template.raw for template in templates]

    @cached_property
    def lifecycle(self) -> Lifecycle:
        return Lifecycle.read(self.fields)

    @property
    def history_limit(self) -> int:
        return self.fields.count("revisionHistoryLimit", 10)

    @property
    def min_ready_seconds(self) -> int:
        return self.fields.count("minReadySeconds")

    @property
    def update_policy(self) -> UpdatePolicy:
        return UpdatePolicy.RECREATE

    @property
    def missing_defaults(self) -> Json:
        """What its planner writes into the spec, as a patch. It is planned for alike with them and without."""
        return {}

    @property
    def collision_count(self) -> int:
        return self.status.get("collisionCount") or 0

    @property
    def stated_update_revision(self) -> str:
        return self.status.get("updateRevision") or ""

    @property
    def stated_current_revision(self) -> str:
        return self.status.get("currentRevision") or ""

    def revisions(self, snapshot: Snapshot) -> list[Revision]:
        """Those that it controls, oldest first."""
        return sorted(snapshot.controlled_by(Revision, self), key=lambda revision: revision.age_order)

    def revision_data(self, version: KruiseVersion) -> bytes:
        return revision_data(self.template, version)

    def revision_annotations(self, manager: Manager) -> dict[str, str]:
        """What a revision records besides the template. It is refreshed when the revision is promoted again."""
        return {}

    def revision_key(self, revision: Revision) -> str:
        """Equals `pod_revision_key` for the pods that are at this revision."""
        return revision.name

    def pod_revision_key(self, pod: Pod) -> str:
        return pod.revision_label

    def place_of(self, pod: Pod) -> str:
        """What a pod has in common with its replacement, and with no other. Empty where any pod can replace any."""
        return ""

    def wanted_pod_names(self) -> Iterator[str]:
        """The names that its pods must have, under any gate. Empty where it makes them up."""
        yield from ()

    def is_at(self, pod: Pod, revision: Revision) -> bool:
        return self.pod_revision_key(pod) == self.revision_key(revision)

    def name_for(self, revision: Revision) -> str:
        """What the status and a pod's in-place record call this revision."""
        return revision.name

    def is_named(self, revision: Revision, name_in_status: str) -> bool:
        return self.name_for(revision) == name_in_status

    def revision_labels(self, revision: Revision, manager: Manager) -> dict[str, str]:
        """The labels that put a pod at this revision."""
        return {REVISION_LABEL: self.revision_key(revision)}

    def normal_needs_node(self, manager: Manager) -> bool:
        """Whether a pod with no preNormal hook stays in PreparingNormal until it is scheduled."""
        return False

    def pvcs(self, snapshot: Snapshot) -> list[PVC]:
        """The PVCs that were made from its PVC templates, whoever owns them now."""
        return []

    def pvcs_by_pod(self, pods: Sequence[Pod], snapshot: Snapshot) -> dict[Pod, list[PVC]] | None:
        """The PVCs that go if each of these, which are all its active pods, is recreated.

        None if a PVC is shared, or could go in any other way than with its own pod.
        """
        return None

    @property
    def loses_pvcs_with_pod(self) -> bool:
        """Whether a pod's PVCs go when somebody other than the controller deletes it."""
        return False

    @property
    def risks_pvcs(self) -> bool:
        """Whether it has PVCs that a recreated pod would take with it."""
        return self.loses_pvcs_by_recreation and bool(self.spec.get("volumeClaimTemplates"))

    @property
    def reuse_off_switch(self) -> tuple[str, bool] | None:
        """The field and value that make a replacement pod start with new PVCs, if the kind has them."""
        return None

    @property
    def retains_pvcs(self) -> bool:
        """Whether a PVC that has no pod is kept on purpose, for when its pod returns."""
        return False

    @property
    def gives_up_pvcs(self) -> bool:
        """Whether its spec asks for PVCs to be deleted, so that their volumes' reclaim policy is worth knowing."""
        return False

    @property
    def deletes_pvcs(self) -> bool:
        """Whether a pod that its controller removes for good takes its PVCs along."""
        return self.loses_pvcs_by_recreation

    @property
    def is_about_to_own_pvcs(self) -> bool:
        """Whether its controller has yet to make it the owner of its PVCs."""
        return False

    @property
    def replaces_by_surge(self) -> bool:
        """Whether new pods take the place of old ones, PVCs and all, even where an update in place is possible."""
        return False

    @property
    def has_finished_update(self) -> bool:
        """Going by its status alone."""
        replicas = self.status.get("replicas")
        is_scaled = replicas == self.spec.get("replicas", replicas)
        return self.is_observed and is_scaled and (replicas or 0) == self.status.get("updatedReplicas", 0)

    def pace_patch(self, pods: int) -> Json:
        """The merge patch by which this many pods are updated at once, in the order and the way that they are now.

        Empty if that order depends on the pace.
        """
        return {}

    def leaving(self, pods: list[Pod]) -> list[Pod]:
        """The pods that its spec asks to have deleted, or all if any may be chosen."""
        return []

    def why_replaced(self, pod: Pod, *, by_surge: bool) -> tuple[str, tuple[str, ...]]:
        """Why a pod is replaced although the template does not demand it, and the fields that say so."""
        return "it is due to be replaced", ()

    def deciding_gates(self, live: "Workload | None", revisions: Sequence[Revision], manager: Manager) -> Iterator[str]:
        """The kind's own feature gates that could change what the step from `live` to this destroys."""
        yield from ()

    def validate_change(self, live: "Workload", manager: Manager) -> None:
        """Raise InvalidField if the official webhook would refuse the step from `live` to this."""

    def validate(self, manager: Manager) -> None:
        template = canonical_template(self.template, manager.version)
        pvc_names = [each["metadata"]["name"] for each in self.pvc_templates]
        validate_template(template, pvc_names, "spec.template", containers=self.checks_containers)
        if not self.selector.matches(template["metadata"].get("labels") or {}):
            raise InvalidField("spec.selector", "does not match spec.template.metadata.labels")
        # To read a field is to check it.
        _ = self.lifecycle, self.history_limit, self.min_ready_seconds


def refuse_more_than_images(old: Json, new: Json) -> None:
    """The webhook's rule for a change between two canonical templates under InPlaceOnly."""
    for path in differences(old["spec"], new["spec"]):
        if (path[0], *path[2:]) != ("containers", "image"):
            field = format_path(("spec", "template", "spec", *path))
            raise InvalidField(field, "cannot be changed under InPlaceOnly", remedy="change only images")
