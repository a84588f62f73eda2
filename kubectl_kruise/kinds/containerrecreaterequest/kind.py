"""What the engines know of a ContainerRecreateRequest."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Column, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.render.everyday.tables import name_column, text_column

status = LazyModule(f"{__package__}.status")

POD = Related(Pod, names=lambda request: [request.spec.get("podName")])


class ContainerRecreateRequest(Managed):
    resource = KINDS.resource("containerrecreaterequest")


def _containers_in(title: str, phase: str) -> Column:
    path = "status.containerRecreateStates"
    return Column(title, lambda item: sum(each.get("phase") == phase for each in value_at(item, path) or ()))


KIND = Kind(
    ContainerRecreateRequest,
    related=(POD,),
    checks=(Check(status.findings, needs=()),),
    acts_on=status.workloads_of,
    dump=(
        DumpRules(
            ContainerRecreateRequest, "spec:RecreateSpec status:JobStatus", {"RecreateSpec": "podName containers:Named"}
        ),
    ),
    summarize=status.summarize,
    columns=(
        name_column(),
        text_column("PHASE", "status.phase"),
        _containers_in("COMPLETED", "Succeeded"),
        _containers_in("FAILED", "Failed"),
    ),
    harms=RECREATE,
)
