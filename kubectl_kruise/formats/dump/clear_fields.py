"""The text that a dump shows in clear, because findings and forecasts read it. All other text is masked.

An entry is `field` or `field:rule`. A list takes the rule of its items, `*` stands for any other field, and `+Shape`
for all the entries of that shape. Keys, numbers, booleans and empty strings stay, whatever the rule.

    field           its text stays
    field:Shape     its fields follow that shape
    field=text      only this text stays: a default, which a forecast must tell from another value
    field:number    only a number, a quantity, a boolean or a time stays
    field:message   only the words in `message_words.py`, and names, stay
    field:secret    masked even if it is a number
    field:flags     the command line of an upstream controller: the flags in CONTROLLER_FLAGS stay

A shape that `template/table.py` has too is completed from there with its nested shapes and its numbers.
"""

from kubectl_kruise.model.in_place_record import (
    GRACE_ANNOTATION,
    LEGACY_ANNOTATIONS,
    RUNTIME_ANNOTATION,
    STATE_ANNOTATION,
)
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION

# What these have besides their type and metadata. A kind declares its own, in `DumpRules`.
KINDS = {
    "ControllerRevision": "data:RevisionData",
    "Pod": "spec:Pod status:PodStatus",
    "PersistentVolumeClaim": "spec:Claim status:ClaimStatus",
    "PersistentVolume": "spec:VolumeSpec status:VolumeStatus",
    "Node": "spec:NodeSpec status:NodeStatus",
    "Namespace": "status:Status",
    "ResourceQuota": "spec:Quota status:Quota",
    "Lease": "spec:LeaseSpec",
    "Event": """type reason action message:message involvedObject:ObjectReference source:EventSource series:EventSeries
        firstTimestamp lastTimestamp eventTime reportingComponent related:ObjectReference""",
    "EndpointSlice": "addressType endpoints:Endpoint",
    "MutatingWebhookConfiguration": "webhooks:Webhook",
    "ValidatingWebhookConfiguration": "webhooks:Webhook",
    "CustomResourceDefinition": "spec:CrdSpec status:CrdStatus",
}

SHAPES = {
    "Object": "apiVersion kind metadata:Metadata",
    "Map": "*",
    "Numbers": "*:number",
    "Metadata": "name generateName namespace uid resourceVersion labels:Map annotations:annotations finalizers",
    "Owner": "apiVersion kind name uid",
    "ManagedFields": "manager operation apiVersion fieldsType subresource",
    "ObjectReference": "apiVersion kind namespace name uid resourceVersion fieldPath",
    "Named": "name",
    "Selector": "matchLabels:Map",
    "Expression": "key operator values",
    "Status": "phase reason message:message conditions:Condition",
    "Condition": "type status reason message:message lastTransitionTime lastUpdateTime lastProbeTime lastHeartbeatTime",
    # Pods and templates
    "Template": "$patch=replace",
    "Pod": """restartPolicy dnsPolicy nodeSelector:Map serviceAccountName serviceAccount nodeName hostname subdomain
        schedulerName priorityClassName runtimeClassName preemptionPolicy""",
    "Container": """name image command:secret args:secret restartPolicy imagePullPolicy terminationMessagePolicy
        terminationMessagePath=/dev/termination-log env:Env""",
    "DebugContainer": "+Container targetContainerName",
    "Env": "name *:secret",
    "NumberEnv": "+Env value:number",
    "FieldRef": "apiVersion fieldPath",
    "ResourceRef": "containerName resource",
    "KeyRef": "name key",
    "Reference": "name",
    "OptionalReference": "name",
    "Port": "name protocol",
    "ResizePolicy": "resourceName restartPolicy",
    "ReadinessGate": "conditionType",
    "ContainerSecurity": "procMount=Unmasked",
    "Mount": "name",
    "Device": "name",
    "Exec": "command:secret",
    "HttpGet": "port scheme path=/",
    "TcpSocket": "port",
    "Pair": "*:secret",
    "PodTerm": "namespaces topologyKey matchLabelKeys mismatchLabelKeys",
    "Toleration": "key operator value effect",
    "Spread": "topologyKey whenUnsatisfiable nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys",
    "PodStatus": """+Status podIP hostIP startTime qosClass resize nominatedNodeName containerStatuses:ContainerStatus
        initContainerStatuses:ContainerStatus ephemeralContainerStatuses:ContainerStatus""",
    "ContainerStatus": """name image imageID containerID state:ContainerStates lastState:ContainerStates
        resources:Amounts allocatedResources:Numbers""",
    "ContainerStates": "*:ContainerState",
    "ContainerState": "reason message:message startedAt finishedAt containerID",
    # Storage
    "Volume": "name",
    "EmptyDir": "medium",
    "HostPath": "type",
    "SecretVolume": "secretName",
    "ConfigMapVolume": "name",
    "KeyFiles": "name",
    "Csi": "driver",
    "Iscsi": "iscsiInterface=default",
    "Rbd": "pool=rbd user=admin keyring=/etc/ceph/keyring",
    "AzureDisk": "cachingMode kind fsType=ext4",
    "ScaleIo": "storageMode fsType=xfs",
    "ClaimVolume": "claimName",
    "ClaimTemplate": "apiVersion kind status:ClaimStatus",
    "Claim": "accessModes volumeName storageClassName volumeMode volumeAttributesClassName",
    "DataSource": "apiGroup kind name",
    "DataSourceRef": "+DataSource namespace",
    "ClaimStatus": "+Status accessModes capacity:Numbers allocatedResources:Numbers allocatedResourceStatuses:Map",
    "VolumeSpec": """persistentVolumeReclaimPolicy storageClassName accessModes volumeMode capacity:Numbers
        claimRef:ObjectReference csi:Csi nodeAffinity:VolumeAffinity""",
    "VolumeStatus": "+Status lastPhaseTransitionTime",
    "VolumeAffinity": "required:NodeTerms",
    # Workloads
    "WorkloadSpec": """selector:Selector template:Template volumeClaimTemplates:ClaimTemplate lifecycle:LifecycleHooks
        updateStrategy:Strategy strategy:Strategy scaleStrategy:Strategy volumeClaimUpdateStrategy:Strategy
        persistentVolumeClaimRetentionPolicy:Retention serviceName podManagementPolicy reserveOrdinals burstReplicas""",
    "Strategy": """type rollingUpdateType podUpdatePolicy partition maxSurge maxUnavailable podsToDelete rollingStyle
        selector:Selector rollingUpdate:Strategy unorderedUpdate:Strategy inPlaceUpdateStrategy:Strategy
        priorityStrategy:Priority scatterStrategy:Scatter imagePreDownloadParallelism""",
    "Priority": "orderPriority:Priority weightPriority:Priority orderedKey matchSelector:Selector",
    "Scatter": "key value",
    "Retention": "whenDeleted whenScaled",
    "LifecycleHooks": "*:LifecycleHook",
    "LifecycleHook": "labelsHandler:Map finalizersHandler",
    "WorkloadStatus": "+Status updateRevision currentRevision daemonSetHash labelSelector volumeClaims:ClaimCounts",
    "ClaimCounts": "volumeClaimName",
    "RevisionData": "spec:RevisionSpec",
    "RevisionSpec": "+WorkloadSpec containers:Container initContainers:Container",
    # Evidence
    "NodeSpec": "taints:Taint",
    "NodeStatus": "+Status allocatable:Numbers capacity:Numbers",
    "Taint": "key value effect timeAdded",
    "Quota": "hard:Numbers used:Numbers scopes",
    "LeaseSpec": "holderIdentity renewTime acquireTime",
    "EventSource": "component host",
    "EventSeries": "lastObservedTime",
    "Endpoint": "nodeName targetRef:ObjectReference",
    "Webhook": """name failurePolicy matchPolicy sideEffects reinvocationPolicy admissionReviewVersions
        rules:WebhookRule namespaceSelector:Selector objectSelector:Selector clientConfig:WebhookClient""",
    "WebhookRule": "apiGroups apiVersions operations resources scope",
    "WebhookClient": "service:WebhookService",
    "WebhookService": "namespace name path",
    "CrdSpec": "group scope versions:Named conversion:Conversion",
    "Conversion": "strategy webhook:Webhook",
    "CrdStatus": "+Status storedVersions",
    # The Deployment of an upstream controller
    "ControllerDeployment": "+Object spec:ControllerSpec status:WorkloadStatus",
    "ControllerSpec": "+WorkloadSpec template:ControllerTemplate",
    "ControllerTemplate": "+Template spec:ControllerPod",
    "ControllerPod": "+Pod containers:ControllerContainer",
    "ControllerContainer": "+Container command:flags args:flags",
    # In annotations
    "InPlaceState": """revision updateTimestamp lastContainerStatuses:ImageIds nextContainerImages:Map
        nextContainerRefMetadata:MetadataByContainer nextContainerResources:ResourcesByContainer
        preCheckBeforeNext:InPlaceBatch containerBatchesRecord:InPlaceBatch""",
    "InPlaceGrace": """revision containerImages:Map containerRefMetadata:MetadataByContainer
        containerResources:ResourcesByContainer metaDataPatch:patch""",
    "InPlaceBatch": "timestamp containers containersRequiredReady",
    "Restarts": "update containers:Restart",
    "Restart": "name image containerID startedFrom failedImages",
    "ImageIds": "*:ContainerStatus",
    "MetadataByContainer": "*:Metadata",
    "ResourcesByContainer": "*:Resources",
    "Patch": "metadata:MetadataPatch",
    "MetadataPatch": "+Metadata $deleteFromPrimitiveList/finalizers",
    "DaemonReport": "containers:ContainerStatus",
    "Rescue": "templateWas namespaces:RescuedNamespaces",
    "RescuedNamespaces": "*:RescuedNamespace",
    "RescuedNamespace": "since webhooks",
    "SpreadChoice": "name subset uid",
}

# For each rule, its annotations. One that has a shape holds JSON. Any other annotation is a secret.
ANNOTATIONS = {
    "clear": """
        deployment.kubernetes.io/revision-history kruise.io/cloneset-volumeclaimtemplate-hash
        kruise.io/related-pub pub.kruise.io/related-pub kruise.io/pub-protect-operations
        kruise.io/sidecarset-injected-list apps.kruise.io/owned-by-asts
        kubectl-kruise.io/retired-with kubectl-kruise.io/start-ordinal kubectl-kruise.io/volume
        volume.kubernetes.io/selected-node
        kubectl-kruise.io/holder kubectl-kruise.io/kruise-version kubectl-kruise.io/feature-gates
        kubectl-kruise.io/heartbeat-namespace pub.kruise.io/no-protect apps.kruise.io/container-launch-priority
        meta.helm.sh/release-name meta.helm.sh/release-namespace helm.sh/resource-policy helm.sh/hook
        argocd.argoproj.io/tracking-id argocd.argoproj.io/sync-options argocd.argoproj.io/compare-options
        kustomize.toolkit.fluxcd.io/prune kustomize.toolkit.fluxcd.io/ssa kustomize.toolkit.fluxcd.io/reconcile
        kustomize.toolkit.fluxcd.io/force helm.toolkit.fluxcd.io/driftDetection""",
    "number": """
        deployment.kubernetes.io/revision deployment.kubernetes.io/desired-replicas
        deployment.kubernetes.io/max-replicas deprecated.daemonset.template.generation
        controller.kubernetes.io/pod-deletion-cost
        kubectl.kubernetes.io/restartedAt lifecycle.apps.kruise.io/timestamp
        daemonset.kruise.io/progressive-create-pod
        kubectl-kruise.io/nudged-at""",
    "message": "kubectl-kruise.io/retired-because",
    "pinned": "kubectl-kruise.io/template-revision",
    "manifest": LAST_APPLIED_ANNOTATION,
    "InPlaceState": f"{STATE_ANNOTATION} {LEGACY_ANNOTATIONS[STATE_ANNOTATION]}",
    "InPlaceGrace": f"{GRACE_ANNOTATION} {LEGACY_ANNOTATIONS[GRACE_ANNOTATION]}",
    "Restarts": "kubectl-kruise.io/inplace-restarts",
    "DaemonReport": RUNTIME_ANNOTATION,
    "SpreadChoice": "apps.kruise.io/matched-workloadspread",
    "Rescue": "kubectl-kruise.io/rescue",
    "Webhook": "template",
}

# Env variables that Kruise itself reads. They have the shape NumberEnv.
NUMBER_VARIABLES = ("KRUISE_CONTAINER_PRIORITY",)

CONTROLLER_FLAGS = (
    "feature-gates",
    "controllers",
    "enable-leader-election",
    "leader-elect",
    "leader-election-id",
    "leader-election-namespace",
    "cloneset-scaling-exclude-preparing-delete",
)
