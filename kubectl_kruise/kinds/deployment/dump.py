"""What a dump does with a Deployment, its ReplicaSets and its autoscaler."""

from kubectl_kruise.formats.dump.shapes import POD_SPEC
from kubectl_kruise.kind_api.dump_rules import WORKLOAD_FIELDS, DumpRules
from kubectl_kruise.kinds.deployment.view import Autoscaler, Deployment, ReplicaSet

_CHECKED = {"spec": {"replicas": int, "template": {"spec": POD_SPEC}}}

DUMP = (
    DumpRules(Deployment, WORKLOAD_FIELDS, checked=_CHECKED, is_incidental=True),
    DumpRules(ReplicaSet, WORKLOAD_FIELDS, checked=_CHECKED, is_incidental=True),
    DumpRules(
        Autoscaler,
        "spec:AutoscalerSpec status:Status",
        {"AutoscalerSpec": "scaleTargetRef:ObjectReference"},
        is_incidental=True,
    ),
)
