"""What the engines know of a Deployment."""

from kubectl_kruise.kind_api.kind import Check, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.traces import RANDOM_LETTER, Traces
from kubectl_kruise.kinds.deployment.dump import DUMP
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.model.pod import Pod

KIND = Kind(
    Deployment,
    None,
    (Related(ReplicaSet, is_optional=True, is_owned=True), Related(Pod)),
    checks=(Check(LazyModule(f"{__package__}.checks").new_pods_unhealthy),),
    summarize=LazyModule(f"{__package__}.summary").summarize,
    traces=Traces(rf"(.+)-{RANDOM_LETTER}{{6,10}}-{RANDOM_LETTER}{{5}}", LazyModule(f"{__package__}.traces").entries),
    dump=DUMP,
)
