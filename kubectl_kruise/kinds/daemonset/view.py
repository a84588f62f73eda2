"""Advanced DaemonSets, in `v1alpha1` or `v1beta1`, and the native kind that they descend from."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.hold import EVERY_ORDINAL
from kubectl_kruise.kinds.daemonset import versions
from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.places import Place
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, NATIVE_DAEMONSETS, Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload

GENERATION_ANNOTATION = "deprecated.daemonset.template.generation"
GENERATION_LABEL = "pod-template-generation"
ROLLING_PATH = "spec.updateStrategy.rollingUpdate"

_SPEC_FIELDS = (
    *("selector", "template", "updateStrategy", "minReadySeconds"),
    *("burstReplicas", "revisionHistoryLimit", "lifecycle"),
)
_ROLLING_FIELDS = ("rollingUpdateType", "maxUnavailable", "maxSurge", "partition", "selector", "paused")


@dataclass(frozen=True, slots=True)
class DaemonSetStrategy:
    on_delete: bool
    max_unavailable: IntOrPercent
    max_surge: IntOrPercent
    partition: IntOrPercent
    paused: bool = False
    in_place: bool = False
    # Which nodes may have their pod replaced.
    nodes: Selector | None = None

    @classmethod
    def read(cls, strategy: Fields, *, surges_by_default: bool = False) -> "DaemonSetStrategy":
        """The part that both kinds have."""
        rolling = strategy.section("rollingUpdate")
        has_limit = surges_by_default or rolling.has("maxUnavailable") or rolling.has("maxSurge")
        return cls(
            on_delete=strategy.choice("type", "RollingUpdate", "OnDelete") == "OnDelete",
            max_unavailable=rolling.amount("maxUnavailable", int(not has_limit)),
            max_surge=rolling.amount("maxSurge", int(surges_by_default)),
            partition=IntOrPercent(0),
        )

    @property
    def surges(self) -> bool:
        return not self.on_delete and bool(self.max_surge.number)


class DaemonSet(Workload):
    """Runs one pod on each node that its template fits."""

    revision_hash_label = REVISION_LABEL
    limit_counts_used_revisions = True
    follows_nodes = True

    @classmethod
    def bears_on_pods(cls, place: Place) -> bool:
        return super().bears_on_pods(place) or place == ("metadata", "annotations", GENERATION_ANNOTATION)

    @property
    def has_finished_update(self) -> bool:
        scheduled, updated = (self.status.get(key, 0) for key in ("currentNumberScheduled", "updatedNumberScheduled"))
        return self.is_observed and bool(scheduled == updated)

    @cached_property
    def update_strategy(self) -> DaemonSetStrategy:
        return DaemonSetStrategy.read(self.fields.section("updateStrategy"))

    @property
    def update_policy(self) -> UpdatePolicy:
        return UpdatePolicy.IN_PLACE_IF_POSSIBLE if self.update_strategy.in_place else UpdatePolicy.RECREATE

    @cached_property
    def template_generation(self) -> str | None:
        """A pod with this in its generation label counts as updated, whatever its revision."""
        text = self.annotations.get(GENERATION_ANNOTATION, "")
        return str(int(text)) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else None

    def revision_key(self, revision: Revision) -> str:
        """The hash is taken on trust: each version of each controller computes another one for the same template."""
        stated = self.stated_update_revision
        if stated and revision.name == f"{self.name}-{stated}":
            # Pods carry this hash, so a label that was lost or edited since must not make them look old.
            return stated
        return revision.labels.get(REVISION_LABEL) or revision.name

    def place_of(self, pod: Pod) -> str:
        return node_of(pod)

    def name_for(self, revision: Revision) -> str:
        return self.revision_key(revision)


class NativeDaemonSet(DaemonSet):
    resource = NATIVE_DAEMONSETS

    def validate(self, manager: Manager) -> None:
        """The API server has checked the rest, by rules that may be newer than ours."""
        _ = self.selector, self.update_strategy, self.history_limit, self.min_ready_seconds


class AdvancedDaemonSet(DaemonSet):
    resource = ADVANCED_DAEMONSETS
    short_name = "ads"
    is_template_defaulted = False
    recreation_reason = "rollingUpdateType is not InPlaceIfPossible"
    in_place_needs_gate = True

    @classmethod
    def convert(cls, raw: Json, version: str) -> Json | None:
        return versions.CONVERSIONS[version](raw)

    @property
    def hold_patch(self) -> Json:
        return self.rolling_patch(partition=EVERY_ORDINAL)

    def pace_patch(self, pods: int) -> Json:
        limit = "maxSurge" if self.update_strategy.surges else "maxUnavailable"
        return {"spec": self.rolling_patch(**{limit: pods})["spec"] | {"burstReplicas": pods}}

    @property
    def hash_field(self) -> str:
        """The field of the status that holds the update revision's hash."""
        return "daemonSetHash" if self.is_alpha else "updateRevision"

    @property
    def stated_update_revision(self) -> str:
        return self.status.get(self.hash_field) or ""

    @property
    def burst(self) -> IntOrPercent:
        return self.fields.amount("burstReplicas", 250)

    @property
    def missing_defaults(self) -> Json:
        """As a patch for the spec. kruise-manager updates no pod without `type`, and panics without `rollingUpdate`."""
        strategy = self.fields.section("updateStrategy")
        missing: Json = {} if strategy.has("type") else {"type": "RollingUpdate"}
        if not (self.update_strategy.on_delete or strategy.has("rollingUpdate")):
            # Empty, since a maxUnavailable of ours would clash with a maxSurge that is applied later.
            missing["rollingUpdate"] = {}
        return {"updateStrategy": missing} if missing else {}

    @property
    def scales_by_partition(self) -> bool:
        if self.is_alpha:
            return self.annotations.get(versions.PROGRESSIVE_ANNOTATION) == "true"
        return self.fields.section("scaleStrategy", known=("partitionedScaling",)).flag("partitionedScaling")

    @cached_property
    def update_strategy(self) -> DaemonSetStrategy:
        strategy = self.fields.section("updateStrategy", known=("type", "rollingUpdate"))
        rolling = strategy.section("rollingUpdate", known=_ROLLING_FIELDS)
        older_ways = ("Surging",) if self.is_alpha else ()
        way = rolling.choice("rollingUpdateType", "Standard", "InPlaceIfPossible", *older_ways)
        nodes = rolling.section("selector", known=("matchLabels", "matchExpressions"))
        return replace(
            DaemonSetStrategy.read(strategy, surges_by_default=way == "Surging"),
            partition=rolling.amount("partition"),
            paused=rolling.flag("paused"),
            in_place=way == "InPlaceIfPossible",
            nodes=Selector.from_json(nodes.raw, nodes.path) if nodes.raw else None,
        )

    def validate(self, manager: Manager) -> None:
        self.fields.refuse_other_than(_SPEC_FIELDS if self.is_alpha else (*_SPEC_FIELDS, "scaleStrategy"))
        super().validate(manager)
        _ = self.burst, self.scales_by_partition
        if self.is_alpha and manager.version < (1, 9) and self.update_strategy.partition.is_percentage:
            raise InvalidField(f"{ROLLING_PATH}.partition", "must be a number of pods before Kruise 1.9")
        if self.lifecycle.in_place_update.is_defined:
            raise InvalidField("spec.lifecycle.inPlaceUpdate", "is not supported by a DaemonSet", remedy="remove it")
        if not self.update_strategy.on_delete:
            _validate_limits(self.update_strategy)


def _validate_limits(strategy: DaemonSetStrategy) -> None:
    limits = {
        "maxUnavailable": strategy.max_unavailable,
        "maxSurge": strategy.max_surge,
        "partition": strategy.partition,
    }
    for name, amount in limits.items():
        if amount.is_percentage and amount.number > 100:
            raise InvalidField(f"{ROLLING_PATH}.{name}", "must not be more than 100%")
    if strategy.surges and strategy.in_place:
        raise InvalidField(f"{ROLLING_PATH}.maxSurge", "must be 0 under InPlaceIfPossible")
    if strategy.surges and strategy.max_unavailable.number:
        raise InvalidField(f"{ROLLING_PATH}.maxSurge", "must be 0 unless maxUnavailable is 0")
    if not (strategy.surges or strategy.max_unavailable.number):
        raise InvalidField(f"{ROLLING_PATH}.maxUnavailable", "must not be 0 while maxSurge is 0")
