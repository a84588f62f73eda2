apiVersion: v1
items:
- apiVersion: apps.kruise.io/v1alpha1
  kind: CloneSet
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps.kruise.io/v1alpha1","kind":"CloneSet","metadata":{"annotations":{"kubernetes.io/change-cause":"release 2"},"name":"web","namespace":"shop"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"env":[{"name":"PASSWORD","value":"masked-c5f13ca33d50e5f935a58dd9"}],"image":"shop:2","name":"app"}]}},"updateStrategy":{"partition":1,"type":"InPlaceIfPossible"},"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}]}}
      kubernetes.io/change-cause: release 2
    creationTimestamp: "2026-12-25T08:53:28Z"
    generation: 3
    managedFields:
    - apiVersion: apps.kruise.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
            f:kubernetes.io/change-cause: {}
        f:spec:
          .: {}
          f:replicas: {}
          f:selector:
            .: {}
            f:matchLabels:
              .: {}
              f:app: {}
          f:template:
            .: {}
            f:metadata:
              .: {}
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              .: {}
              f:containers: {}
          f:updateStrategy:
            .: {}
            f:partition: {}
            f:type: {}
          f:volumeClaimTemplates: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T08:53:31Z"
    - apiVersion: apps.kruise.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:availableReplicas: {}
          f:collisionCount: {}
          f:currentRevision: {}
          f:expectedUpdatedReplicas: {}
          f:labelSelector: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updateRevision: {}
          f:updatedReadyReplicas: {}
          f:updatedReplicas: {}
      manager: kubectl-kruise
      operation: Update
      subresource: status
      time: "2026-12-25T08:53:33Z"
    name: web
    namespace: shop
    resourceVersion: "304"
    uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - env:
          - name: PASSWORD
            value: masked-c5f13ca33d50e5f935a58dd9
          image: shop:2
          name: app
    updateStrategy:
      partition: 1
      type: InPlaceIfPossible
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
  status:
    availableReplicas: 1
    collisionCount: 0
    currentRevision: web-68cd56867f
    expectedUpdatedReplicas: 1
    labelSelector: app=web
    observedGeneration: 3
    readyReplicas: 1
    replicas: 1
    updateRevision: web-59d6f6795b
    updatedReadyReplicas: 0
    updatedReplicas: 0
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          creationTimestamp: null
          labels:
            app: web
        spec:
          containers:
          - env:
            - name: PASSWORD
              value: masked-c5f13ca33d50e5f935a58dd9
            image: shop:2
            name: app
            resources: {}
  kind: ControllerRevision
  metadata:
    annotations:
      kruise.io/cloneset-volumeclaimtemplate-hash: "3636919212"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps.kruise.io/v1alpha1","kind":"CloneSet","metadata":{"annotations":{"kubernetes.io/change-cause":"release 2"},"name":"web","namespace":"shop"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"env":[{"name":"PASSWORD","value":"masked-c5f13ca33d50e5f935a58dd9"}],"image":"shop:2","name":"app"}]}},"updateStrategy":{"partition":1,"type":"InPlaceIfPossible"},"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}]}}
      kubernetes.io/change-cause: release 2
    creationTimestamp: "2026-12-25T08:53:32Z"
    labels:
      app: web
      controller.kubernetes.io/hash: 59d6f6795b
    name: web-59d6f6795b
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "287"
    uid: 9c2998c1-b0a1-4412-8207-a0e29ba472ed
  revision: 3
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          creationTimestamp: null
          labels:
            app: web
        spec:
          containers:
          - env:
            - name: PASSWORD
              value: masked-49d8f191ed5ba59a3b24bdb7
            image: shop:1
            name: app
            resources: {}
  kind: ControllerRevision
  metadata:
    annotations:
      kruise.io/cloneset-volumeclaimtemplate-hash: "3636919212"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps.kruise.io/v1alpha1","kind":"CloneSet","metadata":{"annotations":{"kubernetes.io/change-cause":"first release"},"name":"web","namespace":"shop"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"env":[{"name":"PASSWORD","value":"masked-49d8f191ed5ba59a3b24bdb7"}],"image":"shop:1","name":"app"}]}},"updateStrategy":{"partition":0,"type":"InPlaceIfPossible"},"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}]}}
      kubernetes.io/change-cause: first release
    creationTimestamp: "2026-12-25T08:53:29Z"
    labels:
      app: web
      controller.kubernetes.io/hash: 676d488bfc
    name: web-676d488bfc
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "223"
    uid: e28b148d-d7d4-423a-a89e-ec7f6df02cc7
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          creationTimestamp: null
          labels:
            app: web
        spec:
          containers:
          - env:
            - name: PASSWORD
              value: masked-c5f13ca33d50e5f935a58dd9
            image: shop:1
            name: app
            resources: {}
  kind: ControllerRevision
  metadata:
    annotations:
      kruise.io/cloneset-volumeclaimtemplate-hash: "3636919212"
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps.kruise.io/v1alpha1","kind":"CloneSet","metadata":{"annotations":{"kubernetes.io/change-cause":"new password"},"name":"web","namespace":"shop"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"env":[{"name":"PASSWORD","value":"masked-c5f13ca33d50e5f935a58dd9"}],"image":"shop:1","name":"app"}]}},"updateStrategy":{"partition":0,"type":"InPlaceIfPossible"},"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}]}}
      kubernetes.io/change-cause: new password
    creationTimestamp: "2026-12-25T08:53:30Z"
    labels:
      app: web
      controller.kubernetes.io/hash: 68cd56867f
    name: web-68cd56867f
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "246"
    uid: d921d3e3-2757-4fd9-8c0c-bbd6a49e1dcf
  revision: 2
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      apps.kruise.io/inplace-update-state: '{"revision":"web-59d6f6795b","updateTimestamp":"2026-12-25T08:53:32Z","lastContainerStatuses":{"app":{"imageID":"shop@sha256:3309cf224132de3c68d12fedce1486aa593285be3a4b578d8698d540ccd96471"}},"updateImages":true,"containerBatchesRecord":[{"timestamp":"2026-12-25T08:53:32Z","containers":["app"]}]}'
      lifecycle.apps.kruise.io/timestamp: "2026-12-25T08:53:32Z"
    creationTimestamp: "2026-12-25T08:53:31Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-25T08:53:32Z"
    finalizers:
    - example.com/backup
    generateName: web-
    generation: 3
    labels:
      app: web
      apps.kruise.io/cloneset-instance-id: rcwvk
      controller-revision-hash: web-59d6f6795b
      lifecycle.apps.kruise.io/state: Normal
      pod-template-hash: 59d6f6795b
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/backup": {}
      manager: kubectl-patch
      operation: Update
      time: "2026-12-25T08:53:32Z"
    name: web-rcwvk
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "301"
    uid: 926775da-4b6e-4e9a-b3a4-076e7eb4a36a
  spec:
    containers:
    - env:
      - name: PASSWORD
        value: masked-c5f13ca33d50e5f935a58dd9
      image: shop:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-web-rcwvk
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:32Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:32Z"
      reason: PodCompleted
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:32Z"
      reason: PodCompleted
      status: "False"
      type: Ready
    containerStatuses:
    - containerID: sandbox://d1eab15193c06ba7e54ab329b63e5aae32c4cb84873fd45db30dc1c4bce61e64
      image: shop:2
      imageID: shop@sha256:1d288bd8ae673d74f41cf82b6f0f81bf5eba56d7a68cf765e79c65a15d51c9d1
      lastState:
        terminated:
          exitCode: 0
          finishedAt: "2026-12-25T08:53:32Z"
          reason: Completed
          startedAt: "2026-12-25T08:53:32Z"
      name: app
      ready: false
      restartCount: 1
      started: false
      state:
        terminated:
          exitCode: 0
          finishedAt: "2026-12-25T08:53:32Z"
          reason: Completed
          startedAt: "2026-12-25T08:53:32Z"
    phase: Succeeded
    qosClass: BestEffort
    startTime: "2026-12-25T08:53:31Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-25T08:53:31Z"
    creationTimestamp: "2026-12-25T08:53:31Z"
    generateName: web-
    generation: 1
    labels:
      app: web
      apps.kruise.io/cloneset-instance-id: tlhk9
      controller-revision-hash: web-68cd56867f
      lifecycle.apps.kruise.io/state: Normal
      pod-template-hash: 68cd56867f
    name: web-tlhk9
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "275"
    uid: 67809890-0ad1-482d-8835-125b9f4fcca0
  spec:
    containers:
    - env:
      - name: PASSWORD
        value: masked-c5f13ca33d50e5f935a58dd9
      image: shop:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-web-tlhk9
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T08:53:31Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: sandbox://05887a5439ddf476b0c295e5ddb6403bf7b9e8cca951cf0a37917a5690ba2d7c
      image: shop:1
      imageID: shop@sha256:3309cf224132de3c68d12fedce1486aa593285be3a4b578d8698d540ccd96471
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-25T08:53:31Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-25T08:53:31Z"
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-25T08:53:31Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: web
      apps.kruise.io/cloneset-instance-id: rcwvk
    name: data-web-rcwvk
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "255"
    uid: 35cf1b75-b6b3-439e-b971-61a6a22c1530
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-25T08:53:31Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: web
      apps.kruise.io/cloneset-instance-id: tlhk9
    name: data-web-tlhk9
    namespace: shop
    ownerReferences:
    - apiVersion: apps.kruise.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: CloneSet
      name: web
      uid: 0645ba0d-f15c-488b-a0df-4c2ad6bd1c26
    resourceVersion: "269"
    uid: 40b8aa23-e497-4e94-9155-3960c5b24ea9
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    creationTimestamp: "2026-12-25T08:53:25Z"
    name: clonesets.apps.kruise.io
    uid: 9e88c847-fb85-4e9b-bcf8-95317a5fec3d
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"kruise-controller-manager","namespace":"kruise-system"},"spec":{"replicas":0,"selector":{"matchLabels":{"control-plane":"controller-manager"}},"template":{"metadata":{"labels":{"control-plane":"controller-manager"}},"spec":{"containers":[{"args":["--feature-gates=CloneSetPartitionRollback=true"],"image":"openkruise/kruise-manager:v1.8.2","name":"manager"}]}}}}
    creationTimestamp: "2026-12-25T08:53:26Z"
    generation: 1
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:control-plane: {}
            f:spec:
              f:containers:
                k:{"name":"manager"}:
                  .: {}
                  f:args: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T08:53:26Z"
    name: kruise-controller-manager
    namespace: kruise-system
    resourceVersion: "219"
    uid: 925f8078-6f61-4ae4-b8b7-cf2f8a8868c9
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        control-plane: controller-manager
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          control-plane: controller-manager
      spec:
        containers:
        - args:
          - --feature-gates=CloneSetPartitionRollback=true
          image: openkruise/kruise-manager:v1.8.2
          imagePullPolicy: IfNotPresent
          name: manager
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.244.0.2
    conditions:
      ready: false
  kind: EndpointSlice
  metadata:
    creationTimestamp: "2026-12-25T08:53:33Z"
    generation: 1
    labels:
      kubernetes.io/service-name: kruise-webhook-service
    name: kruise-webhook-service-1
    namespace: kruise-system
    resourceVersion: "308"
    uid: c869669c-e4ac-4cc6-ac2c-126d49320524
  ports: null
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-25T08:53:33Z"
    name: kruise-manager
    namespace: kruise-system
    resourceVersion: "306"
    uid: ebb960e7-924d-4c99-bb8a-706b864ec3be
  spec:
    holderIdentity: kruise-controller-manager-0
    leaseDurationSeconds: 15
    renewTime: "2026-12-25T07:53:33.000000Z"
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-25T08:53:29Z"
    name: kubectl-kruise
    namespace: shop
    resourceVersion: "305"
    uid: 2ea01511-4dc1-4ad9-820d-773ed9dae3f8
  spec:
    acquireTime: "2026-12-25T08:53:33.065248Z"
    holderIdentity: ""
    leaseDurationSeconds: 15
    leaseTransitions: 3
    renewTime: "2026-12-25T08:53:33.073163Z"
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata:
    creationTimestamp: "2026-12-25T08:53:33Z"
    generation: 1
    name: kruise-mutating-webhook-configuration
    resourceVersion: "307"
    uid: db006695-6452-437c-b62b-36bf1e3fa3bc
  webhooks:
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: kruise-webhook-service
        namespace: kruise-system
        port: 443
    failurePolicy: Ignore
    matchPolicy: Equivalent
    name: mpod.kb.io
    namespaceSelector: {}
    objectSelector:
      matchLabels:
        inject: "true"
    reinvocationPolicy: Never
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: '*'
    sideEffects: None
    timeoutSeconds: 10
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-25T08:53:25Z"
    labels:
      kubernetes.io/metadata.name: shop
    name: shop
    resourceVersion: "217"
    uid: 71b92f14-7471-43a6-8232-b75005cc6f30
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T08:53:24Z"
    labels:
      kubernetes.io/hostname: node-1
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: zone-a
    name: node-1
    resourceVersion: "199"
    uid: 7c76b8cb-78f9-4ad6-8907-c8d346373eaa
  spec: {}
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T08:53:24Z"
      lastTransitionTime: "2026-12-25T08:53:24Z"
      message: the simulated node is running
      reason: KubeletReady
      status: "True"
      type: Ready
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T08:53:24Z"
    labels:
      kubernetes.io/hostname: node-2
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: zone-b
    name: node-2
    resourceVersion: "200"
    uid: 8bc55ef5-dcda-4150-832e-6a007f997b76
  spec: {}
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T08:53:24Z"
      lastTransitionTime: "2026-12-25T08:53:24Z"
      message: the simulated node is running
      reason: KubeletReady
      status: "True"
      type: Ready
kind: List
metadata:
  annotations:
    kubectl-kruise.io/dump: |
      {
        "format": 1,
        "time": "2026-12-25T08:53:34.089778Z",
        "masked": true,
        "serverVersion": "1.34",
        "manager": {
          "release": "1.8",
          "featureGates": "CloneSetPartitionRollback=true",
          "inspected": true,
          "excludesPreparingDelete": false
        },
        "read": [
          "clonesets.apps.kruise.io",
          "controllerrevisions.apps",
          "customresourcedefinitions.apiextensions.k8s.io",
          "deployments.apps",
          "endpointslices.discovery.k8s.io",
          "events",
          "leases.coordination.k8s.io",
          "mutatingwebhookconfigurations.admissionregistration.k8s.io",
          "namespaces",
          "nodes",
          "persistentvolumeclaims",
          "persistentvolumes",
          "pods",
          "podunavailablebudgets.policy.kruise.io",
          "validatingwebhookconfigurations.admissionregistration.k8s.io"
        ],
        "unknown": {},
        "unconvertedVersions": {}
      }
