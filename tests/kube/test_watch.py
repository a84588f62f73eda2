import queue
import threading
from contextlib import ExitStack

import pytest

from kubectl_kruise.kube import errors
from kubectl_kruise.kube.watch import Broken, Watch
from tests.support.proxy import Answer, Hang, nth
from tests.support.waiting import eventually


class Follower:
    def __init__(self, client, where, **options):
        self.events = queue.Queue()
        self.watch = Watch(client, *where, self.events.put, **options)
        self.watch.start()

    def next(self, count=1):
        """The next events, each as its class and the names in it."""
        summaries = []
        for _ in range(count):
            self.last = event = self.events.get(timeout=90)
            items = [event.item] if hasattr(event, "item") else getattr(event, "items", [])
            summaries.append(" ".join([type(event).__name__, *(item["metadata"]["name"] for item in items)]))
        return summaries


@pytest.fixture
def follow(client, maps):
    with ExitStack() as stack:

        def follow(client=client, **options):
            follower = Follower(client, maps.where, **options)
            stack.callback(follower.watch.stop)
            return follower

        yield follow


def test_it_lists_and_then_reports_each_change_trimmed(cluster, follow, maps):
    maps.add("a", app="web")
    follower = follow(cluster.client, selector="app=web", trim=lambda item: {"metadata": {"name": item["kind"]}})
    assert follower.next() == ["Listed ConfigMap"]
    maps.add("other")
    maps.remove("a")
    assert follower.next() == ["Deleted ConfigMap"]


def test_an_event_larger_than_any_chunk_arrives_whole(cluster, follow, maps):
    follower, data = follow(cluster.client), {"text": "é\n" * 200_000}
    follower.next()
    cluster.client.create(*maps.where, {"metadata": {"name": "a"}, "data": data})
    assert follower.next() == ["Changed a"]
    assert follower.last.item["data"] == data


def test_after_a_cut_it_resumes_where_it_was(follow, proxy, maps):
    follower = follow()
    follower.next()
    maps.add("a")
    assert follower.next() == ["Changed a"]
    proxy.hold_events()
    maps.add("b")
    proxy.watches()[0].cut()
    assert follower.next(2) == ["Broken", "Resumed"]
    proxy.release_events()
    assert follower.next() == ["Changed b"]


def test_an_expired_watch_lists_again_and_so_learns_what_it_missed(follow, proxy, maps):
    maps.add("a")
    proxy.event_rule = lambda request, event: False
    follower = follow()
    assert follower.next() == ["Listed a"]
    maps.remove("a")
    maps.add("b")
    eventually(proxy.watches)[0].expire()
    assert follower.next() == ["Listed b"]


@pytest.mark.parametrize("answer", [Answer(410), Answer(504, "Timeout: Too large resource version: 9, current: 1")])
def test_a_version_that_the_server_does_not_have_leads_to_a_new_list(follow, proxy, answer):
    proxy.rule = nth(1, answer, lambda request: request.is_watch)
    assert follow().next(2) == ["Listed", "Listed"]


def test_a_half_open_connection_is_noticed(follow, proxy, maps):
    follower = follow(window=3)
    eventually(proxy.watches)[0].leave_half_open()
    maps.add("a")
    assert follower.next(2) == ["Listed", "Broken"]
    assert "timed out" in str(follower.last.error)
    assert follower.next(2) == ["Resumed", "Changed a"]


def test_a_watch_that_the_server_ends_is_renewed_silently_from_its_bookmark(follow, proxy, cluster, maps):
    bookmarks = []
    proxy.event_rule = lambda request, event: bookmarks.append(event["object"]["metadata"]["resourceVersion"])
    follower = follow(selector="app=web", window=5)
    follower.next()
    listed = follower.last.resource_version
    maps.add("unselected")
    moved_on = cluster.eventually(
        lambda: [each for each in proxy.requests if each.is_watch and each.query["resourceVersion"] != listed]
    )
    assert moved_on[0].query["resourceVersion"] in bookmarks
    assert follower.events.empty()


def test_a_refusal_is_reported_until_it_ends(follow, proxy):
    proxy.rule = lambda request: Answer(403)
    follower = follow()
    assert follower.next(2) == ["Broken", "Broken"]
    assert isinstance(follower.last.error, errors.Forbidden)
    proxy.rule = lambda request: None
    eventually(lambda: follower.next() == ["Listed"])
    assert follower.next() == ["Resumed"]


def test_a_fault_in_the_callers_code_is_reported_rather_than_freezing_the_watch(follow, maps):
    maps.add("a")
    event = follow(trim=lambda item: item["typo"]).events.get(timeout=90)
    assert isinstance(event, Broken)
    assert "KeyError" in str(event.error)


@pytest.mark.parametrize("state", ["streaming over TLS", "waiting for headers"])
def test_stop_ends_the_thread_long_before_the_watch_would_end(cluster, follow, proxy, maps, state):
    proxy.rule = lambda request: Hang() if request.is_watch else None
    others = set(threading.enumerate())
    follower = follow(cluster.client, window=600) if state == "streaming over TLS" else follow(window=600)
    (thread,) = (each for each in set(threading.enumerate()) - others if each.name.startswith("watch"))
    follower.next()
    maps.add("a")
    eventually(follower.next if state == "streaming over TLS" else lambda: proxy.requests[-1].is_watch)
    follower.watch.stop()
    thread.join(60)
    assert not thread.is_alive()
    assert follower.events.empty()


def test_the_list_that_follows_an_expiry_waits_out_no_pause(follow, proxy, maps, monkeypatch):
    monkeypatch.setattr("kubectl_kruise.kube.watch.backoff", lambda *failures, **limits: 3600)
    monkeypatch.setattr("kubectl_kruise.kube.watch._HEALTHY_AFTER", 0)
    proxy.rule = nth(2, Answer(410), lambda request: request.is_watch)
    assert follow(window=1).next(2) == ["Listed", "Listed"]
