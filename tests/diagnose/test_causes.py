"""The classifier, on statuses and events in the words of a kubelet and a scheduler."""

import pytest

from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.causes.classify import cause_of, crash_loop_since, may_be_looping
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.formats.dump.masks import Masks
from kubectl_kruise.formats.dump.messages import MessageFilter
from kubectl_kruise.model.event import last_log_event
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from tests.support.evidence import event

NOW = 1_800_000_000
PULL = 'Failed to pull image "shop:2": failed to resolve reference "docker.io/library/shop:2": '
BARRIER = {"env": [{"name": "KRUISE_CONTAINER_BARRIER"}]}


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


def ended(code, reason="Error", *, ago=20, ran=2):
    times = {"startedAt": format_time(NOW - ago - ran), "finishedAt": format_time(NOW - ago)}
    return {"terminated": {"exitCode": code, "reason": reason, **times}}


def running(since=1):
    return {"running": {"startedAt": format_time(NOW - since)}}


def pod(state, last=None, *, restarts=0, container=None, spec=None, status=None, init=False, name="web", **more):
    statuses = [{"name": "app", "state": state, "lastState": last or {}, "restartCount": restarts, **more}]
    containers = [{"name": "app", "image": "shop:2", **(container or {})}]
    return Pod(
        {
            "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": format_time(NOW - 900)},
            "spec": {"nodeName": "a", "initContainers" if init else "containers": containers, **(spec or {})},
            "status": {"phase": "Running", "initContainerStatuses" if init else "containerStatuses": statuses}
            | (status or {}),
        }
    )


def unscheduled(message, **spec):
    condition = {"type": "PodScheduled", "status": "False", "message": f"0/3 nodes are available: {message}"}
    return pod({}, spec={"nodeName": "", **spec}, status={"conditions": [condition]})


def looping(*end, **more):
    return pod(waiting("CrashLoopBackOff"), ended(*end), restarts=6, **more)


CREATING, BACKING_OFF = pod(waiting("ContainerCreating")), pod(waiting("ImagePullBackOff"))
TAINTED = "1 node(s) had untolerated taint {gpu: true}"
CASES = [
    (Reason.NO_ROOM, unscheduled(f"{TAINTED}, 2 Insufficient memory. preemption: 0/3 nodes are available"), []),
    (Reason.TAINT, unscheduled(TAINTED), []),
    (Reason.AFFINITY, unscheduled("3 node(s) didn't match Pod's node affinity/selector."), []),
    (Reason.AFFINITY, unscheduled("3 node(s) didn't match pod anti-affinity rules."), []),
    (Reason.HOST_PORT, unscheduled("3 node(s) didn't have free ports for the requested pod ports."), []),
    (Reason.VOLUME_ZONE, unscheduled("3 node(s) had volume node affinity conflict."), []),
    (Reason.PVC_UNBOUND, unscheduled("pod has unbound immediate PersistentVolumeClaims."), []),
    (Reason.SCHEDULING_GATE, unscheduled("", schedulingGates=[{"name": "example.com/quota"}]), []),
    (Reason.PVC_MISSING, unscheduled('persistentvolumeclaim "data" not found.'), []),
    (Reason.PVC_MISSING, unscheduled('persistentvolumeclaim "data" is being deleted.'), []),
    (Reason.NO_NODES, unscheduled("no nodes available to schedule pods"), []),
    (Reason.UNSCHEDULED, unscheduled(""), []),
    (Reason.EVICTED, pod(ended(137), status={"phase": "Failed", "reason": "Evicted"}), []),
    (Reason.EVICTED, pod(ended(0), spec={"restartPolicy": "Always"}, status={"phase": "Succeeded"}), []),
    (Reason.NODE_REFUSED, pod({}, status={"phase": "Failed", "reason": "OutOfcpu"}), []),
    (
        Reason.NODE_SHUT_DOWN,
        pod({}, status={"message": "Pod was terminated in response to imminent node shutdown."}),
        [],
    ),
    (Reason.NODE_NOT_READY, pod(running(), spec={"nodeName": "lost"}, ready=True), []),
    (
        Reason.MULTI_ATTACH,
        CREATING,
        [("FailedAttachVolume", "Multi-Attach error"), ("FailedMount", "Unable to attach")],
    ),
    (Reason.ATTACH, CREATING, [("FailedAttachVolume", "AttachVolume.Attach failed")]),
    (Reason.MOUNT, CREATING, [("FailedAttachVolume", "x"), ("SuccessfulAttachVolume", ""), ("FailedMount", "failed")]),
    (Reason.CONFIG_MISSING, CREATING, [("FailedMount", 'MountVolume.SetUp failed: configmap "db" not found')]),
    (Reason.CONFIG_MISSING, pod(waiting("CreateContainerConfigError", 'secret "db" not found')), []),
    (
        Reason.LAUNCH_BARRIER,
        pod(
            waiting("CreateContainerConfigError", "couldn't find key p_0 in ConfigMap shop/web-barrier"),
            container=BARRIER,
        ),
        [],
    ),
    (Reason.SANDBOX, CREATING, [("FailedCreatePodSandBox", "failed to setup network")]),
    (Reason.PULLING, CREATING, [("FailedMount", "failed"), ("Pulling", 'Pulling image "shop:2"')]),
    (Reason.UNKNOWN, CREATING, []),
    (Reason.IMAGE_NOT_FOUND, BACKING_OFF, [("Failed", f"{PULL}not found")]),
    (Reason.IMAGE_NOT_FOUND, pod(waiting("ErrImagePull", "manifest unknown")), []),
    (Reason.IMAGE_UNAUTHORIZED, BACKING_OFF, [("Failed", f"{PULL}no basic auth credentials")]),
    (Reason.REGISTRY_UNAVAILABLE, BACKING_OFF, [("Failed", f"{PULL}toomanyrequests")]),
    (Reason.PULL_FAILED, BACKING_OFF, []),
    (Reason.INIT_RUNNING, pod(running(800), init=True), []),
    (Reason.CRASH, looping(1, init=True), []),
    (Reason.CRASH, looping(1), [("Unhealthy", "Liveness probe failed: connection refused")]),
    (Reason.OOM_KILLED, looping(137, "OOMKilled"), []),
    (Reason.EXITS_ZERO, looping(0, "Completed"), []),
    (Reason.CRASH, looping(0, "Completed", container={"livenessProbe": {"exec": {}}}), []),
    (Reason.PROBE_KILLS, looping(137), [("Killing", "Container app failed liveness probe, will be restarted")]),
    (Reason.CANNOT_START, looping(128, "StartError"), []),
    (Reason.NOT_READY, pod(running(800)), [("Unhealthy", "Readiness probe failed: statuscode: 503")]),
    (Reason.READINESS_GATE, pod(running(), spec={"readinessGates": [{"conditionType": "lb"}]}, ready=True), []),
]


def snapshot_of(subject, events=()):
    snapshot = Snapshot()
    snapshot.put(
        Node({"metadata": {"name": "lost"}, "status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}})
    )
    for order, said in enumerate(events):
        snapshot.put(event(subject, *said, NOW - 10 + order))
    return snapshot


def masked(value):
    if isinstance(value, list):
        return [*map(masked, value)]
    if not isinstance(value, dict):
        return value
    hide = MessageFilter(Masks(), ["shop", "web"], []).filtered
    return {key: hide(each) if key == "message" else masked(each) for key, each in value.items()}


@pytest.mark.parametrize(("reason", "subject", "events"), CASES, ids=[each[0].name for each in CASES])
def test_each_cause_is_told_apart_in_clear_and_in_a_masked_dump(reason, subject, events):
    cause = cause_of(subject, snapshot_of(subject, events), NOW)
    assert cause.reason is reason
    assert not any(each.destroys for each in commands_for(cause))

    hidden = [(word, masked({"message": message})["message"]) for word, message in events]
    assert cause_of(Pod(masked(subject.raw)), snapshot_of(subject, hidden), NOW).key == cause.key


def test_a_limit_of_the_whole_pod_is_not_blamed_on_the_node():
    subject = looping(137, "OOMKilled", spec={"resources": {"limits": {"memory": "1Gi"}}})
    assert cause_of(subject, snapshot_of(subject), NOW).text.endswith("at its pod's memory limit of 1Gi")


def test_every_cause_has_its_own_advice():
    assert len({ADVICE[reason] for reason in Reason}) == len(Reason)


@pytest.mark.parametrize(
    ("state", "ready"), [(waiting("CrashLoopBackOff"), False), (ended(1, ago=0), False), (running(), True)]
)
def test_a_crash_loop_is_the_same_at_every_moment_of_its_cycle(state, ready):
    subject = pod(state, ended(1), restarts=6, ready=ready)
    assert cause_of(subject, Snapshot(), NOW).text == "container app is in CrashLoopBackOff, last exit 1 (Error)"
    assert crash_loop_since(subject, Snapshot(), NOW) == subject.created_at


@pytest.mark.parametrize(("state", "last"), [(running(300), ended(1, ago=320)), (running(), ended(1, ran=800))])
def test_restarts_that_are_over_or_far_apart_are_no_crash_loop(state, last):
    assert crash_loop_since(pod(state, last, restarts=40, ready=True), Snapshot(), NOW) is None


def test_with_no_last_state_a_loop_is_told_by_the_pods_age_or_an_event():
    old = pod(running(), restarts=6, ready=True)
    young = Pod(old.raw | {"metadata": old.metadata | {"creationTimestamp": format_time(NOW - 100)}})
    backing_off = snapshot_of(old, [("BackOff", "Back-off restarting failed container app")])
    assert may_be_looping(old, Snapshot(), NOW)
    assert crash_loop_since(old, Snapshot(), NOW) is None
    assert crash_loop_since(old, backing_off, NOW) == old.created_at
    assert crash_loop_since(young, Snapshot(), NOW) == young.created_at


def test_pods_share_a_key_only_if_one_fix_cures_them():
    def keys(state):
        return {cause_of(pod(state, name=name), Snapshot(), NOW).key for name in ("web", "db")}

    assert (len(keys(waiting("ImagePullBackOff"))), len(keys(running()))) == (1, 2)


def test_a_crash_quotes_the_log_that_was_read():
    subject, snapshot = looping(1), Snapshot()
    snapshot.put(last_log_event(subject, "app", "starting\npanic: no database\n"))
    assert cause_of(subject, snapshot, NOW).evidence == ("log of web: starting", "log of web: panic: no database")
