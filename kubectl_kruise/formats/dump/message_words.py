"""The words that stay in a dump's messages: those that Kubernetes and Kruise use to say what went wrong."""

# A name in quotes after one of these stays too.
_NOUNS = """
    account binding claim class configmap container gate namespace node persistentvolumeclaim persistentvolumeclaims
    pod pods policy replicaset service serviceaccount storageclass validatingadmissionpolicy volume webhook
"""
_WORDS = """
    a about above accepted access account accounts active add added address admission admit affinity after again
    against all allocatable allocate allocated allow allowed already also always an and annotation annotations
    another answer answering anti any api app application applied apply approval apps are args as assigned at attach
    attached attempt attempts authority authorization availability available await awaiting back backoff bad
    baseline batch batches batchrelease be because been before begin being below between bind binding block blocked
    blue body both bound budget busy but by bytes call called calling can canary cancel canceled cancelled cannot
    cap capabilities capability capacity certificate change changed changes character characters check choose claim
    claims class client cloneset closed cluster cni code com command complete completed condition conditions config
    configmap configuration configure confirm conflict connect connection consist constraint constraints consumer
    contain container containerd containers contains context continuous control controller conversion convert core
    could count cpu crash create created creating creation csi current daemon daemonset data deadline decode default
    deferred definition delete deleted deleting deletion denied deny deployment desc desired detach detected device
    dial did didn different directory disabled disallowed disk disruption dns do does doesn done down driver drop
    dropped dry due duplicate during each either else empty enabled end endpoint endpoints enough ensure enter env
    eof ephemeral err error errors escalation event every evict evicted evicting eviction exceed exceeded exceeding
    exceeds exclusively exec executable execute exist existing exists exit exited expand expansion expected expired
    external fail failed failing failure false few field fields file filesystem finalize finalizer finalizers
    finalizing find finished first fit following for forbidden format found free from fulfilled full gate gates
    gateway generation get given go got gpu grace greater green group grpc had handler handshake has have header
    headers health healthy helpful higher hook host hostname hostpath hosts how http https i id if illegal image
    images immediate immutable in incoming incomplete increase infeasible ingress init initial initialized
    initializing inplace insufficient internal into invalid io ip is isn it its job just k8s kb key keys kill killed
    killing kind kruise kube kubelet kubernetes label labels last latest lease least left length less lifecycle
    limit limited limits list liveness local log long longer look lookup loop lost low lower machine made manager
    manifest manual manually many marked match matched matches matching max maximum may memory message metadata
    method min minimum mismatch missing mode modified more most mount mounted mounts mpod multi must mutate mutating
    name named names namespace namespaces need needed needs network never new next no node nodes non none normal not
    now null number nvidia o object objects obtain occurred oci of off ok old on once one only oom open operation or
    order other out output over own owner owns parse partition patch path pause paused pending per percent period
    permission permitted persistent persistentvolumeclaim persistentvolumeclaims phase pid place plan plane please
    plugin pod pods policy port ports post posting pre preempted preempting preemption present pressure prevent
    priority privilege privileged probe process profile progress progressed progressing protection provide provided
    provision provisioner provisioning pub pull pulled pulling pv pvc quantity quota range rate ratio reached read
    readiness ready reason received reconcile recreate reference refused registered registry reject rejected release
    remove removed replica replicas replicaset repository request requested requesting requests require required
    requires reset resize resized resizing resolve resource resources response restart restarted restarting
    restricted result retry returned revision role rollback rolling rollout root route routing rpc rule rules run
    running runs runtime s same sandbox satisfy scale scaled scaling schedulable schedule scheduled scheduler
    scheduling seccomp second seconds secret secrets security selector server service serviceaccount services set
    setup should shutdown sidecar sidecarset signal signed simulated since size skew slot so source space spec
    specified specify spread stable start started starting startup state statefulset status statuscode step still
    stop stopped stopping storage storageclass subset succeeded success successful successfully such sufficient
    support supported surge svc sync system t tag taint taints target task tcp template terminated terminating
    termination than that the their then there these this threshold time timed timeout times tls to tolerate
    toleration too topology total traffic true try trying type uid unable unauthorized unavailable unbound
    unconfirmed under unexpected unhealthy unknown unmounted unpack unreachable unready unrestricted unschedulable
    unset unsupported until untolerated up update updated updating upgrade upgrading usage use used user uses using
    valid validate validating validatingadmissionpolicy validation value values verify verifying version victims
    violate violated violates violation volume volumes vpod wait waiting want warning was we webhook webhooks were
    when where whether which while will with within without won work workload would write x509 yet you your zero
    zone
    auth barrier basic couldn credentials imminent platform poststart prestop qps shutting toomanyrequests
    combined ended events goes like listed ordinal ordinals beyond recreated recreation released reserved reuse reusing
    similar so succeed
"""
NOUNS = tuple(_NOUNS.split())
WORDS = frozenset(_WORDS.split())
