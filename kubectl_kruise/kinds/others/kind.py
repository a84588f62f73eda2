"""These show their phase and conditions. They delete no PVC, and leave the running pods of workloads alone."""

from dataclasses import replace

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Deletion, Kind
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.upstream import KRUISE_MANAGER, KRUISE_ROLLOUT, UpstreamController

jobs = LazyModule("kubectl_kruise.kinds.jobs")
summaries = LazyModule("kubectl_kruise.diagnose.summaries")


def _harmless(kind: str, controller: UpstreamController = KRUISE_MANAGER, *, is_listed: bool = True) -> Kind:
    view = type(kind, (Managed,), {"resource": KINDS.resource(kind.lower())})
    rules = DumpRules(view, "status:JobStatus")
    checks = (Check(jobs.failed_by_phase, needs=()),)
    return Kind(
        view,
        controller,
        checks=checks,
        harms=NO_HARM,
        summarize=summaries.as_stated,
        is_listed=is_listed,
        dump=(rules,),
    )


_MOVED_TO_BETA = LazyModule("kubectl_kruise.preflight.upgrade.rules").MovedToBeta

EPHEMERALJOB = _harmless("EphemeralJob")
IMAGELISTPULLJOB = replace(_harmless("ImageListPullJob"), upgrade_rules=_MOVED_TO_BETA)
NODEIMAGE = replace(_harmless("NodeImage", is_listed=False), upgrade_rules=_MOVED_TO_BETA)
NODEPODPROBE = _harmless("NodePodProbe", is_listed=False)
PERSISTENTPODSTATE = replace(
    _harmless("PersistentPodState"), deletion=Deletion(stops="recreated pods are not sent back to their nodes")
)
ROLLOUTHISTORY = _harmless("RolloutHistory", KRUISE_ROLLOUT, is_listed=False)
TRAFFICROUTING = _harmless("TrafficRouting", KRUISE_ROLLOUT)
