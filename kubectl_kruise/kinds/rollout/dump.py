"""What a dump does with a Rollout. It shares the shapes of its status and its references with a BatchRelease."""

from kubectl_kruise.formats.dump.shapes import STATUS, all_of
from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kinds.rollout.network import ROUTING_ANNOTATION, HTTPRoute, Ingress
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION, KruiseRollout
from kubectl_kruise.model.service import Service

_ROLLOUT = DumpRules(
    KruiseRollout,
    "spec:RolloutSpec status:ReleaseStatus",
    shapes={
        "RolloutSpec": "workloadRef:ObjectReference objectRef:WorkloadReference rolloutID strategy:RolloutStyles",
        "RolloutStyles": "canary:RolloutStyle blueGreen:RolloutStyle",
        "RolloutStyle": """steps:RolloutStep failureThreshold trafficRoutingRef trafficRoutings:TrafficRouting
            patchPodTemplateMetadata:Metadata""",
        "RolloutStep": "replicas traffic",
        "TrafficRouting": "service ingress:Route gateway:Route customNetworkRefs:ObjectReference",
        "Route": "name classType httpRouteName",
        "RolloutChoice": "rolloutName",
    },
    annotations={
        "clear": f"rollouts.kruise.io/rollout-id {ROUTING_ANNOTATION}",
        "RolloutChoice": IN_PROGRESS_ANNOTATION,
    },
    checked={
        "spec": {"strategy": all_of({"steps": [{"pause": {"duration": int}}]}, "canary blueGreen")},
        "status": {**STATUS, **all_of({"currentStepIndex": int}, "canaryStatus blueGreenStatus")},
    },
)
_SERVICE = DumpRules(
    Service,
    "spec:ServiceSpec",
    {"ServiceSpec": "type selector:Map"},
    checked={"spec": {"type": str, "selector": {"*": str}, "publishNotReadyAddresses": bool}},
    is_incidental=True,
)
# Of an Ingress or a route, only that it exists is read.
DUMP = (_ROLLOUT, _SERVICE, *(DumpRules(view, "", is_incidental=True) for view in (Ingress, HTTPRoute)))
