"""What a dump shows of a SidecarSet. Its hashes cover env values, so they are masked: equal ones stay equal."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.injection import (
    SIDECAR_HASH,
    SIDECAR_HASH_WITHOUT_IMAGE,
    SIDECAR_UPDATE_STATE,
    WORKING_SIDECARS,
)

DUMP = DumpRules(
    SidecarSet,
    "spec:SidecarSetSpec status:SidecarSetStatus",
    shapes={
        # Its values are names of containers, and of a message only names stay.
        "WorkingSidecars": "*:message",
        "SidecarSetSpec": """namespace selector:Selector namespaceSelector:Selector updateStrategy:Strategy
            customVersion injectionStrategy:InjectionStrategy containers:Sidecar initContainers:Sidecar
            volumes:Volume""",
        "Sidecar": "+Container podInjectPolicy upgradeStrategy:SidecarPolicy shareVolumePolicy:SidecarPolicy",
        "SidecarPolicy": "type upgradeType hotUpgradeEmptyImage",
        "InjectionStrategy": "revision:InjectionStrategy revisionName customVersion policy",
        "SidecarSetStatus": "+Status latestRevision",
        "Injections": "*:Injection",
        "Injection": "updateTimestamp sidecarSetName sidecarList controllerRevision lastContainerStatuses:ImageIds",
    },
    annotations={
        "Injections": f"{SIDECAR_HASH} {SIDECAR_HASH_WITHOUT_IMAGE} {SIDECAR_UPDATE_STATE}",
        "WorkingSidecars": WORKING_SIDECARS,
    },
)
