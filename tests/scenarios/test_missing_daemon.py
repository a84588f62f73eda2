"""Env that reads a changed label, where no kruise-daemon reports on the pods."""

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.model.resources import CLONESETS, PODS, PVCS
from kubectl_kruise.simulate.node import DAEMON_ANNOTATION
from kubectl_kruise.source.manager import find_manager
from kubectl_kruise.source.reader import Reader
from tests.support.builders import patched
from tests.support.daemonsets import NATIVE, daemonset
from tests.support.in_place import MANIFESTS, READS_LABEL


def test_the_daemon_is_absent_only_for_one_who_may_look_everywhere_and_finds_none(cluster):
    def is_absent(kubeconfig):
        client = connect(ConnectionFlags(kubeconfig=str(kubeconfig)))
        cluster.at_exit(client.close)
        return find_manager(Reader(client, KINDS)).is_daemon_absent

    rule = {"apiGroups": ["apps"], "resources": ["daemonsets"], "verbs": ["list"]}
    assert is_absent(cluster.kubeconfig)
    assert not is_absent(cluster.user([rule], namespaced=True))
    cluster.create(daemonset("kruise-daemon", version=NATIVE))
    assert not is_absent(cluster.kubeconfig)


def test_the_pod_and_its_pvc_stay_and_status_says_why_until_the_daemon_reports(cluster):
    def uids():
        return [each["metadata"]["uid"] for kind in (PODS, PVCS) for each in cluster.list(kind)]

    template = {"metadata": {"labels": {"mode": "a"}}, "spec": {"containers": [READS_LABEL]}}
    cluster.create(patched(MANIFESTS["CloneSet"], spec={"template": template}))
    cluster.kruise("reconcile --until-settled")
    before = uids()
    cluster.patch(CLONESETS, "web", {"spec": {"template": {"metadata": {"labels": {"mode": "b"}}}}})
    cluster.kruise("reconcile --once")
    screen = cluster.kruise("status web --stuck-after 0s").stdout
    assert "waits for kruise-daemon" in screen
    assert "pvc-loss-ahead" not in screen

    [pod] = cluster.list(PODS)
    cluster.patch(PODS, pod["metadata"]["name"], {"metadata": {"annotations": {DAEMON_ANNOTATION: "true"}}})
    cluster.kruise("reconcile --until-settled")
    assert (uids(), cluster.list(PODS)[0]["metadata"]["labels"]["mode"]) == (before, "b")
