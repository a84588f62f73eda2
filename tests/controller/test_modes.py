"""`--once` and `--until-settled` end, whatever the cluster does."""

import itertools
import time
from contextlib import suppress

import pytest

from kubectl_kruise.controller import modes, passes
from kubectl_kruise.kube.errors import NotFound
from kubectl_kruise.model.resources import PODS
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import Answer, Hang, Pass
from tests.support.watching import Running

BOTH_MODES = pytest.mark.parametrize("mode", ["--once", "--until-settled --timeout 3s"])
DEADLINE = 120


def impatient():
    modes._SINGLE_SHOT_PATIENCE = 3


def is_pod_creation(request):
    return request.method == "POST" and request.path.endswith("/pods")


@BOTH_MODES
def test_against_someone_who_deletes_every_new_pod(cluster, proxy, launch, mode):
    def delete(name):
        # The last creation may be cut off by the end of the run, or its pod cleared away with the namespace.
        if pod := cluster.get(PODS, name):
            with suppress(NotFound):
                cluster.delete(PODS, name, uid=pod["metadata"]["uid"], grace_seconds=0)

    def undo(request):
        return Pass(after=lambda: delete(request.json["metadata"]["name"]))

    Running(cluster, cloneset(replicas=1))
    proxy.rule = lambda request: undo(request) if is_pod_creation(request) else None
    assert launch(f"reconcile {mode}", None).status(DEADLINE) in (0, 1)
    assert mode != "--once" or 1 < sum(map(is_pod_creation, proxy.requests)) <= 25


@BOTH_MODES
def test_while_new_workloads_keep_coming(cluster, proxy, launch, mode):
    serial = itertools.count()

    def add_one():
        cluster.create(cloneset(f"web-{next(serial)}", replicas=0))

    add_one()
    proxy.rule = lambda each: Pass(before=add_one) if each.is_write and "revisions" in each.path else None
    assert launch(f"reconcile {mode}", impatient).status(DEADLINE) in (0, 1)


@BOTH_MODES
def test_when_every_write_hangs(cluster, proxy, launch, mode):
    Running(cluster, cloneset(replicas=1))
    proxy.rule = lambda request: Hang() if request.is_write else None
    assert launch(f"reconcile {mode} --request-timeout 5s", impatient).status(DEADLINE) == 1


def test_when_every_fresh_read_fails_it_says_so_once_and_writes_nothing(cluster, proxy, launch):
    web, lists = Running(cluster, cloneset(replicas=1)), itertools.count()
    proxy.rule = lambda each: Answer(500) if each.path.endswith("/pods") and not each.is_watch and next(lists) else None

    process = launch("reconcile --once", impatient)

    assert process.status(DEADLINE) == 1
    assert process.log.read_text().count("standing by: cannot list pods") <= 1
    assert web.pods() == []


def plan_until_the_backoff_is_over():
    plan = passes.Passes._plan

    def slowly(self, work):
        made = plan(self, work)
        while not made.actions and work.backoffs.active(self._client.now()):
            time.sleep(0.05)
        return made

    passes.Passes._plan, passes.FIRST_AUDIT_SECONDS = slowly, 3600


def test_a_backoff_that_runs_out_during_planning_is_still_followed_by_a_retry(cluster, proxy, launch):
    Running(cluster, cloneset(replicas=1))
    creations = itertools.count()
    proxy.rule = lambda request: Answer(403) if is_pod_creation(request) and next(creations) < 3 else None

    assert launch("reconcile --until-settled --timeout 90s", plan_until_the_backoff_is_over).status(DEADLINE) == 0


def test_at_its_timeout_it_does_not_blame_a_missing_or_idle_controller(cluster, proxy):
    web = Running(cluster, cloneset(replicas=1, updateStrategy={"type": "InPlaceIfPossible"}))
    web.settle()
    web.edit(new_image("shop:2"))
    proxy.rule = lambda request: Answer(400, "not today") if request.is_write and "/pods/" in request.path else None

    result = cluster.kruise("reconcile --until-settled --timeout 6s", kubeconfig=proxy.kubeconfig, check=False)

    output = result.stdout + result.stderr
    assert (result.returncode, "not settled after 6s" in output, "not today" in output) == (1, True, True)
    assert "manager-down" not in output
    assert "controller-stalled" not in output
