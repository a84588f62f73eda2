import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kubectl_kruise.kube import errors
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.model.resources import CLONESETS, NODES, PODS, Resource
from tests.support.proxy import Answer, DropReply, Hang, Pass, nth

A = {"metadata": {"name": "a"}}


def names(items):
    return [item["metadata"]["name"] for item in items]


def test_an_object_is_created_changed_and_deleted(client, maps):
    uid = client.create(*maps.where, {**A, "data": {"merge": "0"}})["metadata"]["uid"]
    client.patch(*maps.where, "a", {"data": {"merge": "1"}})
    client.patch(*maps.where, "a", {"data": {"strategic": "é"}}, patch_type="strategic")
    latest = client.patch(*maps.where, "a", [{"op": "add", "path": "/data/json", "value": "3"}], patch_type="json")
    client.update(*maps.where, "a", {**latest, "immutable": True})
    stored = client.get(*maps.where, "a")
    assert (stored["data"], stored["immutable"]) == ({"merge": "1", "strategic": "é", "json": "3"}, True)
    assert {entry["manager"] for entry in stored["metadata"]["managedFields"]} == {"kubectl-kruise"}
    client.delete(*maps.where, "a", uid=uid)
    assert client.get(*maps.where, "a") is None


def test_connecting_makes_no_request_and_bytes_are_sent_verbatim(client, proxy, maps):
    assert proxy.requests == []
    body = b'{"metadata":  {"name":"\\u0061"}}'
    client.create(*maps.where, body)
    assert [request.body for request in proxy.requests] == [body]


def test_a_dry_run_changes_nothing(client, maps):
    before = maps.add("b")
    client.create(*maps.where, A, dry_run=True)
    client.patch(*maps.where, "b", {"data": {"k": "v"}}, dry_run=True)
    client.update(*maps.where, "b", {**before, "data": {"k": "v"}}, dry_run=True)
    client.delete(*maps.where, "b", uid=before["metadata"]["uid"], dry_run=True)
    assert (maps.get("a"), maps.get("b")) == (None, before)


def test_a_delete_spares_a_successor_and_an_object_that_changed(client, maps):
    old = maps.add("a")["metadata"]
    maps.remove("a")
    new = maps.add("a")["metadata"]
    with pytest.raises(errors.Conflict):
        client.delete(*maps.where, "a", uid=old["uid"])
    with pytest.raises(errors.Conflict):
        client.delete(*maps.where, "a", uid=new["uid"], resource_version=old["resourceVersion"])
    with pytest.raises(errors.KubeError, match="UID is unknown"):
        client.delete(*maps.where, "a", uid="")
    assert maps.get("a")


@pytest.mark.parametrize("name", ["", ".", "..", "a/status", "%61"])
def test_a_name_that_would_address_something_else_is_never_sent(client, proxy, maps, name):
    assert client.get(*maps.where, name) is None
    with pytest.raises(errors.KubeError, match="name"):
        client.delete(*maps.where, name, uid="u")
    assert proxy.requests == []


@pytest.mark.parametrize("name", ["a?x=1", "a#", "a b", "a\r\n", "é", "a\udcff"])
def test_other_names_are_escaped(client, maps, name):
    maps.add("a")
    assert client.get(*maps.where, name) is None


def test_a_list_is_paged_filtered_and_typed(client, proxy, maps):
    for name in "abcde":
        maps.add(name, app="other" if name == "c" else "web")
    listing = client.list(*maps.where, selector="app in (web)", page_size=3)
    assert names(listing.items) == ["a", "b", "d", "e"]
    assert {(item["apiVersion"], item["kind"]) for item in listing.items} == {("v1", "ConfigMap")}
    assert [request.query["limit"] for request in proxy.requests] == ["3", "3"]
    assert listing.resource_version
    assert names(client.list(*maps.where, field_selector="metadata.name=c").items) == ["c"]


def test_a_list_starts_again_when_its_snapshot_expires(client, proxy, maps):
    for name in "abc":
        maps.add(name)
    proxy.rule = nth(2, Answer(410, before=lambda: maps.remove("a")))
    assert names(client.list(*maps.where, page_size=1).items) == ["b", "c"]
    proxy.rule = lambda request: Answer(410) if "continue" in request.query else None
    assert names(client.list(*maps.where, page_size=1).items) == ["b", "c"]


@pytest.mark.parametrize("fault", [DropReply(), Answer(500), Answer(503), Answer(429, retry_after=0)])
def test_a_read_outlasts_a_passing_fault(client, proxy, maps, fault):
    maps.add("a")
    proxy.rule = nth(1, fault)
    assert client.get(*maps.where, "a")
    assert len(proxy.requests) == 2


def test_a_read_gives_up_on_a_lasting_fault(client, proxy, maps):
    proxy.rule = lambda request: DropReply()
    with pytest.raises(errors.Unreachable):
        client.get(*maps.where, "a")
    assert len(proxy.requests) == 4


@pytest.mark.parametrize(
    "fault", [DropReply(), Answer(500, applied=True), Answer(504, applied=True), Answer(200, body=b"<", applied=True)]
)
def test_a_write_that_may_have_landed_is_not_repeated(client, proxy, maps, fault):
    proxy.rule = nth(1, fault)
    with pytest.raises(errors.UnknownOutcome):
        client.create(*maps.where, A)
    assert len(proxy.requests) == 1
    assert maps.get("a")


def test_silence_ends_at_the_timeout(client, proxy, maps):
    proxy.rule = lambda request: Hang()
    with pytest.raises(errors.UnknownOutcome, match="timed out"):
        client.with_timeout(0.5).create(*maps.where, A)
    with pytest.raises(errors.Unreachable, match="timed out"):
        connect(ConnectionFlags(kubeconfig=str(proxy.kubeconfig), request_timeout=0.5)).get(*maps.where, "a")


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "handshake never answered"])
@pytest.mark.slow
def test_a_write_that_never_left_is_known_not_to_have_landed(listens):
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listens:
            mute.listen()
        client = connect(ConnectionFlags(server=f"https://127.0.0.1:{mute.getsockname()[1]}", request_timeout=0.3))
        with pytest.raises(errors.Unreachable):
            client.create(NODES, None, A)


def test_a_throttled_write_waits_as_told_and_asks_the_guard_again(client, proxy, maps):
    checks = []
    proxy.rule = nth(1, Answer(429, retry_after=1))
    guarded = client.with_write_guard(lambda: checks.append(time.monotonic()))
    guarded.create(*maps.where, A)
    assert guarded.get(*maps.where, "a")
    first, second = checks
    assert second - first >= 1


def test_a_guard_stops_a_write_whose_right_was_lost_during_a_pause(client, proxy, maps):
    def guard():
        if proxy.requests:
            raise LookupError("the lease is gone")

    proxy.rule = nth(1, Answer(429, retry_after=0))
    with pytest.raises(LookupError):
        client.with_write_guard(guard).with_write_guard(lambda: None).create(*maps.where, A)
    assert (len(proxy.writes), client.get(*maps.where, "a")) == (1, None)


def test_a_short_timeout_also_means_no_retries(client, proxy, maps):
    proxy.rule = lambda request: Answer(429, retry_after=0)
    with pytest.raises(errors.ApiError, match="overloaded"):
        client.with_timeout(30).create(*maps.where, A)
    assert len(proxy.requests) == 1


def test_threads_share_a_client_and_its_rate_limit(cluster, maps):
    client = connect(ConnectionFlags(), pool_size=4, qps=40)
    wanted, began = [f"m{index:02}" for index in range(41)], time.monotonic()
    with ThreadPoolExecutor(8) as threads:
        created = list(threads.map(lambda name: client.create(*maps.where, {"metadata": {"name": name}}), wanted))
    assert time.monotonic() - began >= 1
    assert names(created) == names(client.list(*maps.where).items) == wanted


def test_refusals_have_their_own_classes(client, maps):
    maps.add("a")
    with pytest.raises(errors.AlreadyExists) as taken:
        client.create(*maps.where, A)
    assert (taken.value.status, taken.value.reason, taken.value.details["name"]) == (409, "AlreadyExists", "a")
    with pytest.raises(errors.Invalid, match=r"metadata\.name"):
        client.create(*maps.where, {"metadata": {"name": "Not Valid"}})
    with pytest.raises(errors.NotFound, match="cannot patch configmap/b in namespace"):
        client.patch(*maps.where, "b", {})


def test_a_missing_right_is_named(cluster):
    client = connect(ConnectionFlags(kubeconfig=str(cluster.user([]))))
    with pytest.raises(errors.Forbidden) as refused:
        client.patch(CLONESETS, "shop", "web", {}, subresource="status")
    assert refused.value.is_missing_right
    assert (
        refused.value.remedy == "ask an administrator for 'patch' on clonesets.apps.kruise.io/status in namespace shop"
    )
    with pytest.raises(errors.Forbidden, match="'list' on nodes cluster-wide"):
        client.list(NODES, None)


def test_a_quota_refusal_quotes_the_server(cluster, client, maps):
    quota = {"metadata": {"name": "tight"}, "spec": {"hard": {"configmaps": "0"}}}
    client.create(Resource("", "v1", "resourcequotas", "ResourceQuota"), cluster.namespace, quota)

    def refusal():
        try:
            client.create(*maps.where, A, dry_run=True)
        except errors.Forbidden as error:
            return "exceeded quota: tight" in str(error) and error

    assert not cluster.eventually(refusal).is_missing_right


def test_a_dead_webhook_is_told_apart_from_an_unknown_outcome(cluster, client, maps):
    def refusal():
        try:
            client.create(*maps.where, A, dry_run=True)
        except errors.WebhookUnreachable as error:
            return error

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        webhook = {
            "name": "dead.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{closed.getsockname()[1]}"},
            "rules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
            ],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        header = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
        cluster.create({**header, "metadata": {"name": cluster.namespace}, "webhooks": [webhook]})
        assert "dead.example.com" in str(cluster.eventually(refusal))


def test_an_admission_refusal_with_status_500_is_still_a_refusal(client, proxy, maps):
    proxy.rule = nth(1, Answer(500, 'admission webhook "v.example.com" denied the request: no'))
    with pytest.raises(errors.ApiError, match="denied the request: no"):
        client.create(*maps.where, A)


@pytest.mark.parametrize(
    "page", [Answer(404, body=b"<p>s3cr3t"), Answer(200, body=b"<p>s3cr3t"), Answer(302, body=b"")]
)
def test_a_page_from_a_gateway_is_neither_quoted_nor_taken_for_absence(client, proxy, maps, page):
    proxy.rule = lambda request: page
    for read in (lambda: client.get(*maps.where, "a"), lambda: client.list(*maps.where)):
        with pytest.raises(errors.KubeError, match=r"127\.0\.0\.1") as caught:
            read()
        assert "s3cr3t" not in str(caught.value)


def test_the_time_is_the_servers_and_costs_one_request_at_most(client, proxy, maps, monkeypatch):
    real_time = time.time
    before = real_time()
    monkeypatch.setattr(time, "time", lambda: real_time() + 3600)
    first, second = client.now(), client.now()
    assert int(before) <= first <= second <= real_time()
    assert len(proxy.requests) == 1
    assert client.server_version() >= (1, 20)


def test_the_proxy_runs_callbacks_on_either_side_of_a_write(client, proxy, maps):
    existed = []
    proxy.rule = nth(1, Pass(before=lambda: existed.append(maps.get("a")), after=lambda: existed.append(maps.get("a"))))
    created = client.create(*maps.where, A)
    assert existed == [None, created]


@pytest.mark.parametrize(
    "container",
    [{"env": [{"name": "TOKEN", "value": "s3cret-new"}]}, {"image": 7}],
    ids=["a forbidden change", "a patch that cannot be decoded"],
)
def test_a_refusal_does_not_repeat_env_values(cluster, container):
    spec = {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "TOKEN", "value": "s3cret-old"}]}]}
    cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec})

    with pytest.raises(errors.ApiError) as refusal:
        cluster.patch(PODS, "web", {"spec": {"containers": [spec["containers"][0] | container]}})

    assert "(not shown)" in str(refusal.value)
    assert "s3cret" not in str(refusal.value) + refusal.value.server_message
