"""What the engines know of a Deployment."""

from kubectl_kruise.kind_api.kind import Check, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kinds.deployment.dump import DUMP
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.model.pod import Pod

KIND = Kind(
    Deployment,
    None,
    (Related(ReplicaSet, is_optional=True, is_owned=True), Related(Pod)),
    checks=(Check(LazyModule(f"{__package__}.checks").new_pods_unhealthy),),
    summarize=LazyModule(f"{__package__}.summary").summarize,
    dump=DUMP,
)
