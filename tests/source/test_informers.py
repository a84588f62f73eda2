from kubectl_kruise.kube.watch import Changed, Listed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.informers import Informer, Informers


def pod(version):
    return {"metadata": {"name": "web-1", "namespace": "shop", "uid": "a", "resourceVersion": str(version)}}


def test_a_server_restored_from_a_backup_that_is_newer_than_our_first_list_is_believed():
    cache = Cache(lambda old, new: None)
    informers = Informers(None, "shop", cache, None, None, lambda: None)
    informers._informers[Pod] = Informer(None)

    for event in (Listed([pod(5)], "10"), Changed(pod(90)), Listed([pod(40)], "50")):
        informers._apply(Pod, event)

    assert [each.resource_version for each in cache.snapshot.all(Pod)] == ["40"]
