import pytest

from kubectl_kruise.model.pod import Pod
from kubectl_kruise.source.cache import Cache


def pod(version, uid="a", name="web-1", namespace="shop"):
    return Pod({"metadata": {"name": name, "namespace": namespace, "uid": uid, "resourceVersion": str(version)}})


def seen(item):
    return lambda cache: cache.observe(item)


def gone(item):
    return lambda cache: cache.forget(item)


def listed(version, *items, namespace="shop"):
    return lambda cache: cache.replace(Pod, namespace, items, str(version))


@pytest.mark.parametrize(
    ("news", "expected"),
    [
        pytest.param([seen(pod(10)), seen(pod(9))], [("a", "10")], id="a late event does not undo our write"),
        pytest.param([gone(pod(10)), seen(pod(9))], [], id="a late reply does not revive a deleted pod"),
        pytest.param([seen(pod(12, "b")), gone(pod(10))], [("b", "12")], id="a late deletion spares the successor"),
        pytest.param([seen(pod(5)), listed(20)], [], id="a list drops what it lacks"),
        pytest.param([seen(pod(25)), listed(20)], [("a", "25")], id="a list keeps what was created after it"),
        pytest.param([listed(20), seen(pod(15))], [], id="an event from before a list is ignored"),
        pytest.param([listed(20), listed(15, pod(9), namespace=None)], [], id="an older list revives nothing"),
        pytest.param([listed(20, namespace=None), listed(15, pod(9))], [], id="nor does an older list of a namespace"),
        pytest.param([seen(pod(5, namespace="other")), listed(20)], [("a", "5")], id="a list speaks for its namespace"),
        pytest.param(
            [listed(90, pod(80)), lambda cache: cache.reset(Pod), listed(20, pod(9))],
            [("a", "9")],
            id="a restored server is believed after a reset",
        ),
    ],
)
def test_the_newest_knowledge_wins_in_any_order(news, expected):
    cache = Cache(lambda old, new: None)
    for tell in news:
        tell(cache)
    assert [(each.uid, each.resource_version) for each in cache.snapshot.all(Pod)] == expected


def test_only_real_changes_are_passed_on():
    changes = []
    cache = Cache(lambda old, new: changes.append((old and old.resource_version, new and new.resource_version)))
    for tell in (seen(pod(1)), seen(pod(1)), listed(5, pod(1)), seen(pod(7)), gone(pod(8)), gone(pod(8))):
        tell(cache)
    assert changes == [(None, "1"), ("1", "7"), ("7", None)]


def test_namespaces_and_pods_that_are_long_gone_are_forgotten(monkeypatch):
    cache = Cache(lambda old, new: None)
    for hour in range(50):
        monkeypatch.setattr("time.monotonic", lambda hour=hour: 3600 * hour)
        listed(hour, namespace=f"preview-{hour}")(cache)
        gone(pod(hour, uid=str(hour)))(cache)
    assert (len(cache._listed), len(cache._gone)) == (1, 1)
