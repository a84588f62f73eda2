"""Every field of a pod template, in the order in which the manager writes it.

Releases 1.6, 1.7, 1.8 and 1.9 know the fields of Kubernetes 1.26, 1.28, 1.30 and 1.32. An entry is
`name:type`, a mark, and the releases that have it. `+Shape` stands for all the entries of that shape.

    type       none for a string; bool, int (32 bits), long, port (int or string), quantity, time, any;
               a Shape; [type] for a list; {type} for a map
    no mark    left out when zero or empty; a Shape or a quantity is kept whenever it is given
    ?          kept whenever it is given, even as zero
    !          always written: as zero when absent, or as null for a list or a time
    ?!         always written: as null when absent
    >=1.8      known since that version
    <=1.8      known up to that version
"""

SHAPES = {
    "Template": "metadata:Metadata! spec:Pod!",
    "Metadata": """name generateName namespace selfLink uid resourceVersion generation:long creationTimestamp:time!
        deletionTimestamp:time? deletionGracePeriodSeconds:long? labels:{string} annotations:{string}
        ownerReferences:[Owner] finalizers:[string] managedFields:[ManagedFields]""",
    "Owner": "apiVersion! kind! name! uid! controller:bool? blockOwnerDeletion:bool?",
    "ManagedFields": "manager operation apiVersion time:time? fieldsType fieldsV1:any? subresource",
    "Pod": """volumes:[Volume] initContainers:[Container] containers:[Container]! ephemeralContainers:[DebugContainer]
        restartPolicy terminationGracePeriodSeconds:long? activeDeadlineSeconds:long? dnsPolicy nodeSelector:{string}
        serviceAccountName serviceAccount automountServiceAccountToken:bool? nodeName hostNetwork:bool hostPID:bool
        hostIPC:bool shareProcessNamespace:bool? securityContext:PodSecurity imagePullSecrets:[Reference] hostname
        subdomain affinity:Affinity schedulerName tolerations:[Toleration] hostAliases:[HostAlias] priorityClassName
        priority:int? dnsConfig:Dns readinessGates:[ReadinessGate] runtimeClassName? enableServiceLinks:bool?
        preemptionPolicy? overhead:{quantity} topologySpreadConstraints:[Spread] setHostnameAsFQDN:bool? os:Named
        hostUsers:bool? schedulingGates:[Named] resourceClaims:[DeviceClaim] resources:Resources>=1.9""",
    "Named": "name!",
    "Pair": "name! value!",
    "Reference": "name",
    "OptionalReference": "name optional:bool?",
    "HostAlias": "ip<=1.7 ip!>=1.8 hostnames:[string]",
    "Dns": "nameservers:[string] searches:[string] options:[DnsOption]",
    "DnsOption": "name value?",
    "ReadinessGate": "conditionType!",
    "DeviceClaim": "name! source:DeviceClaimSource!<=1.8 resourceClaimName?>=1.9 resourceClaimTemplateName?>=1.9",
    "DeviceClaimSource": "resourceClaimName? resourceClaimTemplateName?",
    # Containers
    "Container": """name! image command:[string] args:[string] workingDir ports:[Port] envFrom:[EnvFrom] env:[Env]
        resources:Resources! resizePolicy:[ResizePolicy]>=1.7 restartPolicy?>=1.7 volumeMounts:[Mount]
        volumeDevices:[Device] livenessProbe:Probe readinessProbe:Probe startupProbe:Probe lifecycle:Lifecycle
        terminationMessagePath terminationMessagePolicy imagePullPolicy securityContext:ContainerSecurity
        stdin:bool stdinOnce:bool tty:bool""",
    "DebugContainer": "+Container targetContainerName",
    "Port": "name hostPort:int containerPort:int! protocol hostIP",
    "EnvFrom": "prefix configMapRef:OptionalReference secretRef:OptionalReference",
    "Env": "name! value valueFrom:EnvSource",
    "EnvSource": "fieldRef:FieldRef resourceFieldRef:ResourceRef configMapKeyRef:KeyRef secretKeyRef:KeyRef",
    "FieldRef": "apiVersion fieldPath!",
    "ResourceRef": "containerName resource! divisor:quantity!",
    "KeyRef": "name key! optional:bool?",
    "Amounts": "limits:{quantity} requests:{quantity}",
    "Resources": "+Amounts claims:[DeviceRequest]",
    "DeviceRequest": "name! request>=1.9",
    "ResizePolicy": "resourceName! restartPolicy!",
    "Mount": "name! readOnly:bool recursiveReadOnly?>=1.8 mountPath! subPath mountPropagation? subPathExpr",
    "Device": "name! devicePath!",
    "Action": "exec:Exec httpGet:HttpGet tcpSocket:TcpSocket",
    "Probe": """+Action grpc:Grpc initialDelaySeconds:int timeoutSeconds:int periodSeconds:int successThreshold:int
        failureThreshold:int terminationGracePeriodSeconds:long?""",
    "Lifecycle": "postStart:Hook preStop:Hook",
    "Hook": "+Action sleep:Sleep>=1.8",
    "Exec": "command:[string]",
    "HttpGet": "path port:port! host scheme httpHeaders:[Pair]",
    "TcpSocket": "port:port! host",
    "Grpc": "port:int! service?!",
    "Sleep": "seconds:long!",
    # Security
    "Identity": "seLinuxOptions:SeLinux windowsOptions:Windows runAsUser:long? runAsGroup:long? runAsNonRoot:bool?",
    "Profiles": "seccompProfile:Profile appArmorProfile:Profile>=1.8",
    "PodSecurity": """+Identity supplementalGroups:[long] supplementalGroupsPolicy?>=1.9 fsGroup:long? sysctls:[Pair]
        fsGroupChangePolicy? +Profiles seLinuxChangePolicy?>=1.9""",
    "ContainerSecurity": """capabilities:Capabilities privileged:bool? +Identity readOnlyRootFilesystem:bool?
        allowPrivilegeEscalation:bool? procMount? +Profiles""",
    "Capabilities": "add:[string] drop:[string]",
    "SeLinux": "user role type level",
    "Windows": "gmsaCredentialSpecName? gmsaCredentialSpec? runAsUserName? hostProcess:bool?",
    "Profile": "type! localhostProfile?",
    # Scheduling
    "Selector": "matchLabels:{string} matchExpressions:[Expression]",
    "Expression": "key! operator! values:[string]",
    "Affinity": "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAffinity",
    "NodeAffinity": """requiredDuringSchedulingIgnoredDuringExecution:NodeTerms
        preferredDuringSchedulingIgnoredDuringExecution:[WeightedNodeTerm]""",
    "NodeTerms": "nodeSelectorTerms:[NodeTerm]!",
    "NodeTerm": "matchExpressions:[Expression] matchFields:[Expression]",
    "WeightedNodeTerm": "weight:int! preference:NodeTerm!",
    "PodAffinity": """requiredDuringSchedulingIgnoredDuringExecution:[PodTerm]
        preferredDuringSchedulingIgnoredDuringExecution:[WeightedPodTerm]""",
    "PodTerm": """labelSelector:Selector namespaces:[string] topologyKey! namespaceSelector:Selector
        matchLabelKeys:[string]>=1.8 mismatchLabelKeys:[string]>=1.8""",
    "WeightedPodTerm": "weight:int! podAffinityTerm:PodTerm!",
    "Toleration": "key operator value effect tolerationSeconds:long?",
    "Spread": """maxSkew:int! topologyKey! whenUnsatisfiable! labelSelector:Selector minDomains:int?
        nodeAffinityPolicy? nodeTaintsPolicy? matchLabelKeys:[string]""",
    # Volumes
    "Volume": """name! hostPath:HostPath emptyDir:EmptyDir gcePersistentDisk:GceDisk awsElasticBlockStore:AwsDisk
        gitRepo:GitRepo secret:SecretVolume nfs:Nfs iscsi:Iscsi glusterfs:Gluster persistentVolumeClaim:ClaimVolume
        rbd:Rbd flexVolume:Flex cinder:Cinder cephfs:CephFs flocker:Flocker downwardAPI:DownwardVolume fc:FibreChannel
        azureFile:AzureFile configMap:ConfigMapVolume vsphereVolume:Vsphere quobyte:Quobyte azureDisk:AzureDisk
        photonPersistentDisk:Photon projected:Projected portworxVolume:Portworx scaleIO:ScaleIo storageos:StorageOs
        csi:Csi ephemeral:Ephemeral image:ImageVolume>=1.9""",
    "HostPath": "path! type?",
    "EmptyDir": "medium sizeLimit:quantity",
    "SecretVolume": "secretName items:[KeyFile] defaultMode:int? optional:bool?",
    "ConfigMapVolume": "name items:[KeyFile] defaultMode:int? optional:bool?",
    "KeyFile": "key! path! mode:int?",
    "DownwardVolume": "+DownwardFiles defaultMode:int?",
    "DownwardFiles": "items:[DownwardFile]",
    "DownwardFile": "path! fieldRef:FieldRef resourceFieldRef:ResourceRef mode:int?",
    "Projected": "sources:[Projection]! defaultMode:int?",
    "Projection": """secret:KeyFiles downwardAPI:DownwardFiles configMap:KeyFiles serviceAccountToken:Token
        clusterTrustBundle:TrustBundle>=1.8""",
    "KeyFiles": "name items:[KeyFile] optional:bool?",
    "Token": "audience expirationSeconds:long? path!",
    "TrustBundle": "name? signerName? labelSelector:Selector optional:bool? path!",
    "ImageVolume": "reference pullPolicy",
    "Csi": "driver! readOnly:bool? fsType? volumeAttributes:{string} nodePublishSecretRef:Reference",
    "Nfs": "server! path! readOnly:bool",
    # PVCs
    "ClaimVolume": "claimName! readOnly:bool",
    "Ephemeral": "volumeClaimTemplate:ClaimTemplate",
    "ClaimTemplate": "metadata:Metadata! spec:Claim!",
    "Claim": """accessModes:[string] selector:Selector resources:Resources!<=1.7 resources:Amounts!>=1.8 volumeName
        storageClassName? volumeMode? dataSource:DataSource dataSourceRef:DataSourceRef
        volumeAttributesClassName?>=1.8""",
    "DataSource": "apiGroup?! kind! name!",
    "DataSourceRef": "+DataSource namespace?",
    # Storage drivers from before CSI
    "AwsDisk": "volumeID! fsType partition:int readOnly:bool",
    "AzureDisk": "diskName! diskURI! cachingMode? fsType? readOnly:bool? kind?",
    "AzureFile": "secretName! shareName! readOnly:bool",
    "CephFs": "monitors:[string]! path user secretFile secretRef:Reference readOnly:bool",
    "Cinder": "volumeID! fsType readOnly:bool secretRef:Reference",
    "FibreChannel": "targetWWNs:[string] lun:int? fsType readOnly:bool wwids:[string]",
    "Flex": "driver! fsType secretRef:Reference readOnly:bool options:{string}",
    "Flocker": "datasetName datasetUUID",
    "GceDisk": "pdName! fsType partition:int readOnly:bool",
    "GitRepo": "repository! revision directory",
    "Gluster": "endpoints! path! readOnly:bool",
    "Iscsi": """targetPortal! iqn! lun:int! iscsiInterface fsType readOnly:bool portals:[string]
        chapAuthDiscovery:bool chapAuthSession:bool secretRef:Reference initiatorName?""",
    "Photon": "pdID! fsType",
    "Portworx": "volumeID! fsType readOnly:bool",
    "Quobyte": "registry! volume! readOnly:bool user group tenant",
    "Rbd": "monitors:[string]! image! fsType pool user keyring secretRef:Reference readOnly:bool",
    "ScaleIo": """gateway! system! secretRef:Reference?! sslEnabled:bool protectionDomain storagePool storageMode
        volumeName fsType readOnly:bool""",
    "StorageOs": "volumeName volumeNamespace fsType readOnly:bool secretRef:Reference",
    "Vsphere": "volumePath! fsType storagePolicyName storagePolicyID",
}
