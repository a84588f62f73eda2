"""What the engines know of a BatchRelease."""

from functools import partial

from kubectl_kruise.kind_api.kind import Check, Deletion, Influence, Kind, Planner, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kinds.batchrelease.dump import DUMP
from kubectl_kruise.kinds.batchrelease.references import Reference, control_info_of, target_of
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease, may_be_in_release
from kubectl_kruise.kinds.deployment.view import Autoscaler, Deployment, ReplicaSet
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.upstream import KRUISE_ROLLOUT

passes = LazyModule(f"{__package__}.planner.passes")
checks = LazyModule(f"{__package__}.checks")
routing = LazyModule(f"{__package__}.routing")
section = LazyModule(f"{__package__}.section")


def _target_name(view: type[Object], release: BatchRelease) -> list[str]:
    return [release.target.name] if release.target and release.target.is_of(view) else []


def _if_of_deployment(release: BatchRelease) -> Selector | None:
    return Selector() if release.target_view is Deployment else None


def _has_same_target(subject: Object, other: Object) -> bool:
    return target_of(other) == (subject.target if isinstance(subject, BatchRelease) else Reference.to(subject))


KIND = Kind(
    BatchRelease,
    KRUISE_ROLLOUT,
    related=(
        Related(Pod),
        # The other releases tell whether the workload is taken.
        Related(BatchRelease),
        Related(ReplicaSet, is_optional=True),
        Related(Autoscaler, is_optional=True),
        *(Related(view, is_optional=True, names=partial(_target_name, view)) for view in RELEASABLE),
        # Its canaries.
        Related(Deployment, is_optional=True, is_owned=True, selector=_if_of_deployment),
    ),
    planner=Planner(passes.plan_release, route=routing.releases_woken),
    influence=Influence(
        may_concern=may_be_in_release,
        checks=(Check(checks.release_findings, needs_replica_status=False, is_consequence=True),),
        section=section.release_section,
        is_under_way=section.is_under_way,
        owner_of=checks.owner_of,
        needs_evidence=lambda workload: control_info_of(workload) is not None,
        evidence=tuple(Related(view, where=_has_same_target) for view in (BatchRelease, KruiseRollout)),
    ),
    deletion=Deletion(stops="a release under way is cut short"),
    dump=(DUMP,),
    forecaster=LazyModule(f"{__package__}.forecast").ReleaseForecaster,
    crd=LazyModule(f"{__package__}.crd").definition,
)
