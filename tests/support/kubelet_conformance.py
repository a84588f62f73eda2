"""What we rely on a kubelet to do. The same checks run on the real nodes and on the simulated ones."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from kubectl_kruise.model.resources import PODS
from tests.support.manifests import SCRATCH_MOUNT, SCRATCH_VOLUME
from tests.support.pod_history import PodHistory, container_of
from tests.support.watching import is_ready

CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function
    return function


class Subject:
    """One check's own pod, with an image repository that no node has pulled from before."""

    def __init__(self, cluster, history, name):
        self.cluster, self.history, self.name = cluster, history, name
        self.repository = f"{cluster.namespace}-{name}"

    def start(self, *, pod=None, **container):
        """With the tag 1. Returns the status of its container."""
        spec = {"containers": [{"name": "app", "image": f"{self.repository}:1", **container}], **(pod or {})}
        self.cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": self.name}, "spec": spec})
        return container_of(self.comes_to(is_ready))

    def set_image(self, image):
        self._patch_container({"image": image})

    def set_tag(self, tag):
        self.set_image(f"{self.repository}:{tag}")

    def resize(self, **requests):
        self._patch_container({"resources": {"requests": requests}}, "--subresource=resize")

    def in_full(self, tag):
        return f"docker.io/library/{self.repository}:{tag}"

    def states(self):
        return self.history.of(self.name)

    def comes_to(self, condition):
        """The first of the pod's states in which this holds."""
        return self.cluster.eventually(lambda: next(filter(condition, self.states()), None))

    def container_comes_to(self, condition):
        return container_of(self.comes_to(lambda pod: condition(container_of(pod))))

    def after_restart(self, count=1):
        return self.container_comes_to(lambda container: container.get("restartCount") == count and container["ready"])

    def nudge(self):
        """Any change makes the kubelet look at the pod again, instead of at its next round."""
        self.cluster.patch(PODS, self.name, {"metadata": {"labels": {"nudge": str(len(self.states()))}}})

    def _patch_container(self, fields, *flags):
        patch = json.dumps({"spec": {"containers": [{"name": "app", **fields}]}})
        self.cluster.kubectl("patch", "pod", self.name, "--patch", patch, *flags)


def reason(container):
    return next(iter(container["state"].values()), {}).get("reason")


def last_exit(container):
    return container["lastState"].get("terminated", {}).get("exitCode")


def pre_stop(seconds):
    return {"preStop": {"sleep": {"seconds": seconds}}}


@check
def an_image_is_reported_by_its_full_name_and_a_new_one_restarts_the_container(nodes, subject):
    old = subject.start()
    subject.set_tag("2")
    new = subject.after_restart()

    assert (old["image"], new["image"]) == (subject.in_full("1"), subject.in_full("2"))
    assert new["imageID"].startswith(f"docker.io/library/{subject.repository}@sha256:")
    assert (new["imageID"] != old["imageID"], new["containerID"] != old["containerID"]) == (True, True)
    assert last_exit(new) == 0


@check
def another_name_of_the_same_digest_restarts_the_container_but_the_old_tag_is_reported(nodes, subject):
    old = subject.start()
    subject.set_tag("1-alias")
    alias = subject.after_restart()
    subject.set_image(old["imageID"])
    pinned = subject.after_restart(2)

    assert {(each["image"], each["imageID"]) for each in (alias, pinned)} == {(old["image"], old["imageID"])}
    assert len({each["containerID"] for each in (old, alias, pinned)}) == 3


@check
def an_image_that_cannot_be_pulled_goes_through_three_reasons_and_going_back_restarts(nodes, subject):
    old = subject.start()
    subject.set_tag("unpullable")

    def has_shown_all():
        subject.nudge()
        seen = {reason(container_of(pod)) for pod in subject.states()}
        return seen >= {"ErrImagePull", "ImagePullBackOff", "CrashLoopBackOff"}

    subject.cluster.eventually(has_shown_all)
    for waits_for in ("ErrImagePull", "ImagePullBackOff", "CrashLoopBackOff"):
        waiting = subject.container_comes_to(lambda container, waits_for=waits_for: reason(container) == waits_for)
        assert all(waiting[field] == old[field] for field in ("image", "imageID", "containerID", "restartCount"))
        assert (waiting["ready"], last_exit(waiting)) == (False, 0)

    subject.set_tag("1")
    back = subject.after_restart()
    assert (back["image"], back["containerID"] != old["containerID"]) == (old["image"], True)


def assert_ready_and_unchanged_after_the_node_saw_the_change(subject, old):
    """Not even `observedGeneration` shows that a change has been carried out."""
    seen = subject.comes_to(lambda pod: pod["status"].get("observedGeneration") == 2)
    assert (is_ready(seen), container_of(seen)) == (True, old)


@check
def the_old_container_is_reported_ready_during_its_pre_stop_hook(nodes, subject):
    old = subject.start(lifecycle=pre_stop(3))
    subject.set_tag("2")
    assert_ready_and_unchanged_after_the_node_saw_the_change(subject, old)
    assert subject.after_restart()["image"] == subject.in_full("2")


@check
def the_old_container_is_reported_ready_during_the_pull(nodes, subject):
    old = subject.start()
    with nodes.slow_pull(f"{subject.repository}:slowpull"):
        subject.set_tag("slowpull")
        assert_ready_and_unchanged_after_the_node_saw_the_change(subject, old)
    assert subject.after_restart()["image"] == subject.in_full("slowpull")


@check
def after_two_quick_changes_the_middle_image_runs_first(nodes, subject):
    old = subject.start()
    with nodes.slow_pull(f"{subject.repository}:slowpull"):
        subject.set_tag("slowpull")
        assert_ready_and_unchanged_after_the_node_saw_the_change(subject, old)
        subject.set_tag("3")

    middle = subject.comes_to(lambda pod: container_of(pod).get("restartCount") == 1 and is_ready(pod))
    assert middle["spec"]["containers"][0]["image"].endswith(":3")
    assert container_of(middle)["image"] == subject.in_full("slowpull")
    assert subject.after_restart(2)["image"] == subject.in_full("3")


@check
def a_crashing_container_shows_an_error_and_a_back_off_and_is_at_times_ready(nodes, subject):
    subject.start()
    subject.set_tag("crashing-later")

    def has_shown_all():
        subject.nudge()
        crashing = [each for each in map(container_of, subject.states()) if "crashing" in each.get("image", "")]
        assert {"Error", "CrashLoopBackOff"} <= set(map(reason, crashing))
        return any(each["ready"] and last_exit(each) == 1 for each in crashing)

    subject.cluster.eventually(has_shown_all)
    assert last_exit(subject.container_comes_to(lambda container: reason(container) == "CrashLoopBackOff")) == 1


@check
def an_evicted_pod_fails_with_its_container_killed(nodes, subject):
    # A container that ends well when it is asked to would leave its pod Succeeded.
    subject.start(command=["sleep", "inf"], volumeMounts=[SCRATCH_MOUNT], pod={"volumes": [SCRATCH_VOLUME]})
    nodes.evict(subject.name)

    # A kubelet may report the phase before the end of the container.
    pod = subject.comes_to(
        lambda pod: pod["status"].get("phase") == "Failed" and "terminated" in container_of(pod)["state"]
    )
    container = container_of(pod)
    assert (pod["status"]["reason"], is_ready(pod)) == ("Evicted", False)
    assert container["state"]["terminated"]["exitCode"] == 137
    # It depends on whether the kubelet removes the container before it reports on it.
    assert (reason(container), bool(container["imageID"])) in {("Error", True), ("ContainerStatusUnknown", False)}


@check
def a_resize_that_cannot_fit_stays_pending(nodes, subject):
    # Its deletion can make a real kubelet panic, so it keeps off the nodes that the stories use.
    old = subject.start(resources={"requests": {"cpu": "10m"}}, pod={"nodeName": "node-3"})
    subject.resize(cpu="10000")

    def is_pending(pod):
        return ("PodResizePending", "Infeasible") in {(c["type"], c.get("reason")) for c in pod["status"]["conditions"]}

    pod = subject.comes_to(lambda pod: "conditions" in pod["status"] and is_pending(pod))
    assert (is_ready(pod), container_of(pod)["containerID"]) == (True, old["containerID"])
    assert container_of(pod)["resources"]["requests"] == {"cpu": "10m"}


@contextmanager
def running_checks(cluster, nodes):
    """A future for each check, by name. They mostly wait, so they all run at once.

    `nodes` says how these nodes are made to `slow_pull(image)` and to `evict(pod)`.
    """
    history = PodHistory(cluster)
    with ThreadPoolExecutor(len(CHECKS)) as pool:
        yield {
            name: pool.submit(run, nodes, Subject(cluster, history, f"pod-{number}"))
            for number, (name, run) in enumerate(CHECKS.items())
        }
