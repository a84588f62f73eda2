"""What the engines know of a ContainerRecreateRequest."""

from kubectl_kruise.edits.dotted import value_at
from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Column, Kind
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.containerrecreaterequest import status
from kubectl_kruise.kinds.containerrecreaterequest.view import ContainerRecreateRequest
from kubectl_kruise.render.everyday.tables import name_column, text_column


def _containers_in(title: str, phase: str) -> Column:
    path = "status.containerRecreateStates"
    return Column(title, lambda item: sum(each.get("phase") == phase for each in value_at(item, path) or ()))


KIND = Kind(
    ContainerRecreateRequest,
    related=(status.POD,),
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
