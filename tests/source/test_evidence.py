import re

import pytest

from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.event import Event, events_about
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import MOST_LOOKUPS
from kubectl_kruise.source.report import gather
from tests.support.builders import patched
from tests.support.manifests import cloneset, new_image


@pytest.mark.cluster
def test_every_ailing_pod_has_its_events_read_and_only_status_asks_for_a_log(cluster, proxy, proxied_client):
    cluster.create(patched(cloneset(replicas=MOST_LOOKUPS + 2), **new_image("shop:crashing")))
    cluster.kruise("reconcile --once")
    cluster.eventually(lambda: all("CrashLoopBackOff" in str(pod["status"]) for pod in cluster.list(PODS)))
    for pod in map(Pod, cluster.list(PODS)):
        about = {"kind": "Pod", "namespace": pod.namespace, "name": pod.name, "uid": pod.uid}
        body = {"metadata": {"name": pod.name}, "involvedObject": about, "type": "Normal", "reason": "Noted"}
        cluster.client.create(Event.resource, cluster.namespace, body)

    def logs_asked_for():
        return sum(
            bool(re.match(rf"/api/v1/namespaces/{cluster.namespace}/pods/[\w-]+/log", request.path))
            for request in proxy.requests
        )

    reader, selection = Reader(proxied_client, KINDS), Selection((CloneSet,), cluster.namespace)
    gather(reader, selection, Manager, complete=True)
    assert logs_asked_for() == 0

    snapshot, _ = gather(reader, selection, Manager)
    noted = [pod for pod in snapshot.all(Pod) if "Noted" in {each.reason for each in events_about(pod, snapshot)}]
    assert (len(noted), logs_asked_for()) == (MOST_LOOKUPS + 2, 1)
    # The sandbox has no kubelet to answer, which must cost no check.
    assert Event not in snapshot.unknown
