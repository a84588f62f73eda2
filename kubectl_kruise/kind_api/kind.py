"""All that the engines know of one kind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.kind_api.related import Related as Related
from kubectl_kruise.kind_api.traces import NO_TRACES, Traces
from kubectl_kruise.kind_api.unknown import ANY_HARM, Harm
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion, Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import KRUISE_MANAGER, UpstreamController
from kubectl_kruise.model.workload import Workload

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.dump_rules import DumpRules
    from kubectl_kruise.kind_api.finding import Finding
    from kubectl_kruise.kind_api.owner import Owner, Part
    from kubectl_kruise.kind_api.summary import Section, Summary
    from kubectl_kruise.planner.draft import Draft

# Given an object before and after a change, either of which may be None, and the snapshot that holds the change.
Route = Callable[[Object | None, Object | None, Snapshot], Iterable[Managed]]


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    """A pure function from the facts about one object to findings."""

    run: Callable[[Any], Iterable[Finding]]
    # It is skipped unless these could be read.
    needs: tuple[type[Object], ...] = (Pod,)
    # It takes `WorkloadFacts`, and so is skipped unless the planner could count the pods. Otherwise it takes `Facts`.
    needs_replica_status: bool = True
    # It is an explanation of last resort, given only where no other check has found an error.
    is_fallback: bool = False
    # It quotes the findings of the other checks, so it is never asked for a cause itself.
    is_consequence: bool = False


class Influence(NamedTuple):
    """How a kind takes part in the report on any object, its own included. The hooks take that object's `Facts`."""

    # Where this rules out the next three, their modules are not imported.
    may_concern: Callable[[Managed, Snapshot], bool] = lambda item, snapshot: True
    checks: tuple[Check, ...] = ()
    section: Callable[[Any], Section | None] = lambda facts: None
    # It has more to do to the object, which is therefore Progressing.
    is_under_way: Callable[[Any], bool] = lambda facts: False
    # Whether it sets this part of the object. The text is the name of the container, or of the pod to place.
    owner_of: Callable[[Any, Part, str], Owner | None] = lambda facts, part, container: None
    # Whether a workload that looks at rest needs its evidence read all the same.
    needs_evidence: Callable[[Managed], bool] = lambda workload: False
    # What the hooks read beside any object that is not at rest, which is the subject here.
    evidence: tuple[Related, ...] = ()


class Planner(NamedTuple):
    # Adds the next steps and waits for one object to the draft.
    run: Callable[[Draft, Any], None]
    # Whether a change to an object that has no namespace, such as a node, calls for new plans.
    is_affected_by: Callable[[Object | None, Object | None], bool] = lambda old, new: False
    # The objects that a change wakes, for a kind that owner references and selectors do not lead to.
    route: Route | None = None


class Column(NamedTuple):
    """Of the table that `get` prints."""

    title: str
    cell: Callable[[Json], Any]
    width: int = 8


class Edits(NamedTuple):
    """What the everyday commands may change. They work on raw JSON, in the API version that it was read in."""

    # The dotted path of what holds its containers, for `set image`, if it has no pod template.
    pod_spec: str = ""
    # Gives the dotted path of the field that `rollout pause` sets.
    pause_field: Callable[[Json], str] | None = None


@dataclass(frozen=True, slots=True)
class Deletion:
    """What is lost with its objects, besides the pods and PVCs that they own. Each completes "without them, ..."."""

    stops: str = ""
    destroys: str = ""


_NO_EDITS = Edits()


@dataclass(frozen=True, slots=True, eq=False)
class Kind:
    view: type[Managed]
    # The upstream controller that runs it. None if Kubernetes itself does.
    controller: UpstreamController | None = KRUISE_MANAGER
    # They are read in this order.
    related: tuple[Related, ...] = ()
    # For its own objects, besides the checks that hold for any workload.
    checks: tuple[Check, ...] = ()
    planner: Planner | None = None
    # What a change to one may do at worst, as far as `plan` does not forecast it.
    harms: frozenset[Harm] = ANY_HARM
    # Makes its `Forecaster`, given its harms.
    forecaster: Callable[[frozenset[Harm]], Any] | None = None
    # Makes its `UpgradeRules`, if versions of kruise-manager differ on it.
    upgrade_rules: Callable[[], Any] | None = None
    deletion: Deletion = Deletion()
    # For `install-crds`, in a version that this release's own CRD serves: the server drops none that it has stored.
    crd: Callable[[KruiseVersion], Json] | None = None
    # Takes `Facts`. A kind with a planner is summarized from its plan, and one with neither is Unknown.
    summarize: Callable[[Any], Summary] | None = None
    # Gives the `HistoryEntry`s of an object that has revisions and is no workload.
    history: Callable[[Any, Snapshot], Sequence[Any]] | None = None
    # The workloads in the snapshot that one of its objects acts on. `status` shows it beside them.
    acts_on: Callable[[Any, Snapshot], Iterable[Managed]] | None = None
    influence: Influence | None = None
    # For its own objects and for those that only it reads. Without any, all but phase and conditions is masked.
    dump: tuple[DumpRules, ...] = ()
    # Without any, kubectl answers `get`.
    columns: tuple[Column, ...] = ()
    edits: Edits = _NO_EDITS
    # Its part in a timeline, besides what any object records of itself.
    traces: Traces = NO_TRACES
    # False for records that a controller keeps for each node or release. They are shown only when asked for.
    is_listed: bool = True

    @property
    def is_explained(self) -> bool:
        """Whether `status` and `dump` take it as a target."""
        return bool(self.planner or self.summarize)

    @property
    def is_kruise_workload(self) -> bool:
        return bool(self.controller) and issubclass(self.view, Workload)

    def workloads_of(self, item: Managed, snapshot: Snapshot) -> list[Managed]:
        """Those that it acts on. A malformed object acts on none, and its own report says why."""
        with suppress(InvalidField, *MALFORMED):
            return [*dict.fromkeys(self.acts_on(item, snapshot))] if self.acts_on else []
        return []

    def needs(self, manager: Manager) -> tuple[type[Object], ...]:
        return tuple(each.view for each in self.related if not each.is_optional and each.applies(manager))

    def consults(self, manager: Manager) -> tuple[type[Object], ...]:
        return tuple(dict.fromkeys(each.view for each in self.related if each.is_optional and each.applies(manager)))

    def explained_by(self, manager: Manager) -> list[Related]:
        """What `status` and `dump` read. That is not all of a namespace that a planner merely consults."""
        wanted = (each for each in self.related if each.is_narrowed or not (each.is_optional and self.planner))
        return [each for each in wanted if each.applies(manager)]
