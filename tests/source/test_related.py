"""Kinds that only declare what is related to them, read from a real API server."""

from kubectl_kruise.formats.dump.scope import in_scope
from kubectl_kruise.kind_api.kind import Kind, Related
from kubectl_kruise.kind_api.registry import KindEntry, Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import CLONESETS, NAMESPACES, PODS, Resource
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.report import gather
from tests.support.manifests import cloneset

CloneSet = KINDS[CLONESETS].view


class Wide(Managed):
    """It has no namespace, and selects pods in all of them."""

    resource = NAMESPACES


class Note(Managed):
    """It names a CloneSet, and acts on it."""

    resource = Resource("", "v1", "configmaps", "ConfigMap")


WIDE = Kind(Wide, None, (Related(Pod, selector=lambda wide: Selector.parse(f"wide={wide.name}")),))
NOTE = Kind(
    Note,
    None,
    (Related(CloneSet, names=lambda note: [note.labels.get("of")]),),
    acts_on=lambda note, snapshot: NOTE.related[0].among(snapshot, note),
)
WITH_THEM = Registry(
    *KINDS.entries,
    KindEntry(Wide.resource, ("wide",), f"{__name__}:WIDE"),
    KindEntry(Note.resource, ("n",), f"{__name__}:NOTE"),
)


def dumped(client, view, namespace, name):
    snapshot, selected = gather(Reader(client, WITH_THEM), Selection((view,), namespace, name), Manager)
    return snapshot, in_scope(snapshot, selected, WITH_THEM)


def test_a_reference_leads_to_grandchildren_and_back(cluster):
    cluster.create(cloneset(replicas=1))
    cluster.kruise("reconcile --until-settled")
    for name, of in (("ours", "web"), ("theirs", "other")):
        cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {"of": of}}})
    [pod] = cluster.list(PODS)

    for view, name in ((Note, "ours"), (CloneSet, "web")):
        _, objects = dumped(cluster.client, view, cluster.namespace, name)
        found = {each.name for each in objects if isinstance(each, Note | CloneSet | Pod)}
        assert found == {"ours", "web", pod["metadata"]["name"]}


def test_a_selector_reaches_all_namespaces_or_says_that_it_could_not(cluster):
    here, there = cluster.namespace, cluster.add_namespace()
    spec = {"containers": [{"name": "app", "image": "shop:1"}]}
    for name, namespace, label in (("near", here, here), ("far", there, here), ("other", here, "no")):
        cluster.client.create(PODS, namespace, {"metadata": {"name": name, "labels": {"wide": label}}, "spec": spec})

    snapshot, objects = dumped(cluster.client, Wide, here, here)
    assert {each.name for each in objects if isinstance(each, Pod)} == {"far", "near"}
    assert not snapshot.unknown_elsewhere

    rules = [{"apiGroups": [""], "resources": ["pods", "namespaces"], "verbs": ["get", "list"]}]
    client = connect(ConnectionFlags(kubeconfig=str(cluster.user(rules, namespaced=True))))
    cluster.at_exit(client.close)
    snapshot, _ = dumped(client, Wide, here, here)
    assert [each.name for each in snapshot.all(Pod)] == ["near"]
    assert (Pod in snapshot.unknown, Pod in snapshot.unknown_elsewhere) == (False, True)
