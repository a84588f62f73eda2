"""From the CRDs of `install-crds` to the official chart's, by the commands of docs/crds.md and the real Helm."""

import json
import re
import shlex
from pathlib import Path

import pytest

from kubectl_kruise.kinds import registry
from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    CLONESETS,
    CRDS,
    PODS,
    PVCS,
    REVISIONS,
)
from kubectl_kruise.source.manager import find_manager
from kubectl_kruise.source.reader import Reader
from tests.support.conversion import official_crd
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset
from tests.support.proxy import Answer
from tests.support.statefulsets import statefulset

ALPHA, BETA = "apps.kruise.io/v1alpha1", "apps.kruise.io/v1beta1"
KINDS = (CLONESETS, ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS)
DATA = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
GUIDE = (Path(__file__).parents[2] / "docs/crds.md").read_text()


def documented_flags(major):
    [line] = re.findall(rf"helm install kruise openkruise/kruise --version \S+ (.*?) +# Helm {major}", GUIDE)
    return shlex.split(line)


def chart_of(helm, reference, release):
    return helm.chart("kruise", [official_crd(reference, release, kind) for kind in KINDS])


def identities(cluster):
    found = (each["metadata"] for resource in (PODS, PVCS, REVISIONS) for each in cluster.list(resource))
    return {metadata["uid"]: metadata.get("deletionTimestamp") for metadata in found}


@pytest.mark.parametrize(
    ("major", "installed_for", "version", "release"),
    [
        (3, None, "1.6", "kruise-1.6.2"),
        (4, None, "1.6", "kruise-1.6.2"),
        (3, None, "1.9", "kruise-1.9.0"),
        (4, None, "1.9", "kruise-1.9.0"),
        (3, "1.6", "1.6", "kruise-1.6.2"),
    ],
)
def test_the_chart_takes_our_crds_over_and_no_pod_restarts(
    cluster, helm, reference, major, installed_for, version, release
):
    if installed_for:
        cluster.remove_crds(ADVANCED_DAEMONSETS)
        assert "Never delete them" in cluster.kruise("install-crds", "--kruise-version", installed_for).stderr
    cluster.create(cloneset(replicas=1, volumeClaimTemplates=[DATA]))
    cluster.create(statefulset(replicas=1))
    cluster.create(daemonset(version=ALPHA if installed_for else BETA))
    cluster.kruise("reconcile", "--until-settled", "--kruise-version", version)
    before, chart = identities(cluster), chart_of(helm[major], reference, release)
    assert "invalid ownership metadata" in helm[major]("install", "kruise", chart, check=False).stderr

    cluster.kruise("install-crds", "--kruise-version", version, "--migrate")
    helm[major]("install", "kruise", chart, *documented_flags(major))

    for kind in KINDS:
        wanted, live = official_crd(reference, release, kind)["spec"], cluster.get(CRDS, kind.full_name)["spec"]
        assert [each["schema"] for each in live["versions"]] == [each["schema"] for each in wanted["versions"]]
    owners = [each["metadata"]["ownerReferences"][0] for kind in (PODS, REVISIONS) for each in cluster.list(kind)]
    for owner in owners:
        cluster.kubectl("get", f"{owner['kind']}.{owner['apiVersion'].partition('/')[2]}.apps.kruise.io", owner["name"])
    assert "would" not in cluster.kruise("reconcile --dry-run").stdout
    assert identities(cluster) == before


def stored_versions(cluster):
    return cluster.get(CRDS, ADVANCED_DAEMONSETS.full_name)["status"]["storedVersions"]


def test_only_the_flag_migrates_and_what_an_old_release_cannot_read_is_refused_first(cluster):
    cluster.create(daemonset(rolling={"partition": "50%"}))
    assert "add --migrate" in cluster.kruise("install-crds --kruise-version 1.8").stderr
    assert "percentage" in cluster.kruise("install-crds --kruise-version 1.8 --migrate", check=False).stderr

    cluster.patch(ADVANCED_DAEMONSETS, "agent", {"spec": {"updateStrategy": None}})
    assert "ads/agent" in cluster.kruise("install-crds --kruise-version 1.8 --migrate --dry-run").stdout
    cluster.start_kruise("reconcile")
    cluster.eventually(lambda: cluster.list(PODS))
    assert "stop it" in cluster.kruise("install-crds --kruise-version 1.8 --migrate", check=False).stderr
    assert stored_versions(cluster) == ["v1beta1"]


def test_a_migration_that_was_cut_short_is_finished_by_the_next(cluster, proxy):
    cluster.create(daemonset(scaleStrategy={"partitionedScaling": True}))
    cluster.kruise("reconcile --until-settled")
    before, line = identities(cluster), "install-crds --kruise-version 1.8 --migrate"
    proxy.rule = lambda request: Answer(403) if request.is_write and "/pods/" in request.path else None
    assert cluster.kruise(line, kubeconfig=proxy.kubeconfig, check=False).returncode == 1

    cluster.kruise(line)
    assert (stored_versions(cluster), identities(cluster)) == (["v1alpha1"], before)
    cluster.kubectl("apply --server-side -f -", input=json.dumps(daemonset(version=ALPHA)))
    migrated = cluster.client.get(ADVANCED_DAEMONSETS.at(ALPHA), cluster.namespace, "agent")
    assert migrated["metadata"]["annotations"]["daemonset.kruise.io/progressive-create-pod"] == "true"
    assert find_manager(Reader(cluster.client, registry.KINDS)).possible_versions == ((1, 8),)


@pytest.mark.crds("kruise-1.9.0")
def test_an_official_crd_is_never_migrated(cluster):
    assert "migrated" not in cluster.kruise("install-crds --kruise-version 1.8 --migrate").stdout
    assert stored_versions(cluster) == ["v1beta1"]
