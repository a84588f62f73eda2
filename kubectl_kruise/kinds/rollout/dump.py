"""What a dump does with a Rollout. It shares the shapes of its status and its references with a BatchRelease."""

from kubectl_kruise.formats.dump.shapes import STATUS, all_of
from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kinds.rollout.network import ROUTING_ANNOTATION, HTTPRoute, Ingress, Service
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION, KruiseRollout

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
# Of these, only that they exist is read.
DUMP = (_ROLLOUT, *(DumpRules(view, "", is_incidental=True) for view in (Service, Ingress, HTTPRoute)))
