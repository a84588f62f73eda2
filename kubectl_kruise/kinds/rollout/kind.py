"""What the engines know of a Rollout."""

from functools import partial

from kubectl_kruise.kind_api.kind import Check, Column, Deletion, Edits, Influence, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease, may_be_in_release
from kubectl_kruise.kinds.rollout.dump import DUMP
from kubectl_kruise.kinds.rollout.network import NETWORK_VIEWS, references
from kubectl_kruise.kinds.rollout.view import KruiseRollout, releasing_rollout
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.upstream import KRUISE_ROLLOUT
from kubectl_kruise.render.everyday.tables import name_column, text_column

checks = LazyModule(f"{__package__}.checks")
leftovers = LazyModule(f"{__package__}.leftovers")
remedies = LazyModule(f"{__package__}.remedies")
position = LazyModule(f"{__package__}.position")
summary = LazyModule(f"{__package__}.summary")


def _names(view: type[Object], rollout: KruiseRollout) -> list[str]:
    return [each.name for each in (rollout.target, *references(rollout)) if each and each.is_of(view)]


KIND = Kind(
    KruiseRollout,
    KRUISE_ROLLOUT,
    related=(
        *(Related(view, is_optional=True, names=partial(_names, view)) for view in (*RELEASABLE, *NETWORK_VIEWS)),
        Related(BatchRelease, is_optional=True, names=lambda rollout: [rollout.name]),
    ),
    checks=(Check(checks.own_findings, needs=(), is_consequence=True),),
    summarize=summary.summarize,
    acts_on=position.workloads_of,
    influence=Influence(
        may_concern=may_be_in_release,
        checks=tuple(
            Check(run, needs=(), needs_replica_status=False, is_consequence=True)
            for run in (checks.standstill, leftovers.left_held)
        ),
        is_under_way=position.is_under_way,
        owner_of=remedies.owner_of,
        needs_evidence=lambda workload: bool(releasing_rollout(workload)),
    ),
    columns=(
        name_column(20),
        text_column("STATUS", "status.phase"),
        Column("CANARY_STEP", lambda item: KruiseRollout(item).step_number, 12),
        Column("CANARY_STATE", lambda item: KruiseRollout(item).step_state, 12),
        text_column("MESSAGE", "status.message", 40),
    ),
    edits=Edits(pause_field=lambda _: "spec.strategy.paused"),
    forecaster=LazyModule(f"{__package__}.forecast").RolloutForecaster,
    deletion=Deletion(stops="a release under way is cut short, and later changes roll out with no steps"),
    dump=DUMP,
)
