"""What each version's webhook refuses, and what an upgrade does to SidecarSets and UnitedDeployments."""

import json

import pytest

from kubectl_kruise.common.patches import patched
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.uniteddeployment.forecast import subset_workload
from kubectl_kruise.kinds.uniteddeployment.view import SUBSET_LABEL
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from tests.support.builders import view_of
from tests.support.upgrades import PODS, checked, cluster, codes, installed, outcomes_of, workload
from tests.support.world import World

RELEASES = ("1.6.2", "1.7.3", "1.8.2", "1.8.3", "1.9.0")
APP = {"name": "app", "image": "shop:1"}
PROBE = {"tcpSocket": {"port": 80}}


def custom(kind, **spec):
    return {"apiVersion": "apps.kruise.io/v1alpha1", "kind": kind, "metadata": {"name": "one"}, "spec": spec}


def with_spec(kind, **spec):
    return patched(workload(kind, "ReCreate", "plain"), {"spec": spec})


def with_pod(kind, **pod):
    return with_spec(kind, template={"spec": pod})


def sleeping(seconds):
    return with_pod("cloneset", containers=[APP | {"lifecycle": {"preStop": {"sleep": {"seconds": seconds}}}}])


def sidecars(**spec):
    return custom("SidecarSet", **{"containers": [APP], **spec})


def seen(manifest):
    view = KINDS[KINDS.resource_of(manifest)].view
    scope = {"namespace": "default"} if view.resource.namespaced else {}
    return view(patched(manifest, {"metadata": {"uid": "one", **scope}}))


@pytest.mark.parametrize(
    ("manifest", "field", "refusing"),
    [
        (workload("cloneset", "ReCreate", "sidecar"), "", ()),
        (with_spec("cloneset", updateStrategy={"maxUnavailable": "2"}), "maxUnavailable", RELEASES[4:]),
        (with_spec("cloneset", updateStrategy={"type": "OnDelete"}), "updateStrategy.type", RELEASES),
        (with_pod("ads", containers=[APP | {"restartPolicy": "Always"}]), "[0].restartPolicy", RELEASES[1:]),
        (with_pod("ads", containers=[APP | {"securityContext": {"procMount": "Unmasked"}}]), "procMount", RELEASES[2:]),
        (sleeping(1), "preStop", RELEASES[:2]),
        (sleeping(31), "preStop", RELEASES),
        (
            with_pod("cloneset", initContainers=[APP | {"restartPolicy": "Always", "readinessProbe": PROBE}]),
            "readinessProbe",
            RELEASES[:1],
        ),
        (with_pod("ads", resourceClaims=[{"name": "a", "source": {"resourceClaimName": "b"}}]), "Claims", RELEASES[4:]),
        (with_pod("ads", resourceClaims=[{"name": "a", "resourceClaimName": "b"}]), "Claims", RELEASES[:4]),
        (with_spec("asts", reserveOrdinals=["3-5"]), "reserveOrdinals", RELEASES[:2]),
        (with_spec("ads", updateStrategy={"rollingUpdate": {"partition": "50%"}}), "partition", RELEASES[:4]),
        (sidecars(updateStrategy={"partition": 1, "selector": {}}), "updateStrategy", RELEASES[2:]),
        (sidecars(updateStrategy={"partition": 0, "selector": {}}), "", ()),
        (sidecars(**PODS["sidecar"]), "NotUpdate", RELEASES[1:]),
        (sidecars(injectionStrategy={"revision": {"policy": "Partial"}}), "policy", RELEASES[:2]),
        (custom("PodProbeMarker", probes=[{"probe": {"tcpSocket": {"host": "db"}}}]), "host", RELEASES[3:]),
        (custom("PodProbeMarker", probes=[{"probe": {"httpGet": {"port": 80}}}]), "httpGet", RELEASES[:4]),
        (custom("ImagePullJob", parallelism="10%"), "parallelism", RELEASES[4:]),
        (custom("ImagePullJob", completionPolicy={"activeDeadlineSeconds": 300}), "Deadline", RELEASES[2:]),
        (custom("ImagePullJob", parallelism="10%") | {"status": {"completionTime": "2026-01-01T00:00:00Z"}}, "", ()),
        (
            custom(
                "UnitedDeployment",
                topology={"subsets": [{"name": "a", "replicas": 1}], "scheduleStrategy": {"type": "Adaptive"}},
            ),
            "subsets[0].replicas",
            RELEASES[4:],
        ),
    ],
)
def test_a_spec_is_refused_by_some_releases_and_not_by_others(manifest, field, refusing):
    world = World(objects=[seen(manifest)], manager=installed((1, 8)))
    for release in RELEASES:
        refusals = [each.message for each in checked(world, release).findings if each.code == "upgrade-spec-refused"]
        assert [field in each for each in refusals] == [True] * (release in refusing), release


def applied(stored, manifest):
    return patched(stored, {"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: json.dumps(manifest)}}})


@pytest.mark.parametrize(
    ("manifest", "present", "release", "when"),
    [
        (sidecars(**PODS["init"]), (1, 6), "1.9.0", None),
        (sidecars(**PODS["formfeed"]), (1, 6), "1.9.0", "at its next edit"),
        (sidecars(**PODS["formfeed"]), (1, 8), "1.9.0", None),
        (applied(sidecars(**PODS["init"]), sidecars(**PODS["sidecar"])), (1, 6), "1.9.0", "is next applied"),
        (sidecars(**PODS["sidecar"]), (1, 9), "1.6.2", "at its next edit"),
        (sidecars(containers=[APP | {"shareVolumeDevicePolicy": {"type": "enabled"}}]), (1, 9), "1.8.4", "next edit"),
    ],
)
def test_a_sidecarset_gets_a_new_hash_where_the_versions_read_its_containers_differently(
    manifest, present, release, when
):
    findings = checked(World(objects=[seen(manifest)], manager=installed(present)), release).findings
    assert [when in each.summary for each in findings if each.code == "upgrade-sidecar-hash"] == [True] * bool(when)


def united_cluster(kind, policy, pod, version):
    subset = workload(kind, policy, pod)
    key = "cloneSetTemplate" if kind == "cloneset" else "advancedStatefulSetTemplate"
    spec = {"selector": subset["spec"]["selector"], "topology": {"subsets": [{"name": "a"}]}}
    united = seen(custom("UnitedDeployment", template={key: {"spec": subset["spec"]}}, **spec))
    written = subset_workload(united, "a", "one-first", 2, None, type(view_of(subset))).raw
    owned = {"metadata": {"labels": {SUBSET_LABEL: "a"}, "ownerReferences": [united.owner_reference()]}}
    world = cluster(patched(written, owned), installed(version), "create")
    world.snapshot.put(united)
    return world


@pytest.mark.parametrize(
    ("kind", "policy", "pod", "present", "release", "expected"),
    [
        ("asts", "ReCreate", "plain", (1, 6), "1.9.0", {"start": "recreated 2"}),
        ("asts", "InPlaceIfPossible", "plain", (1, 6), "1.9.0", {"start": "in place 2"}),
        ("asts", "ReCreate", "plain", (1, 9), "1.6.2", {"start": "recreated 2"}),
        ("asts", "ReCreate", "plain", (1, 8), "1.9.0", {}),
        ("cloneset", "ReCreate", "plain", (1, 6), "1.9.0", {}),
        ("cloneset", "ReCreate", "formfeed", (1, 6), "1.9.0", {"start": "recreated 2, PVCs 2"}),
    ],
)
def test_a_uniteddeployments_new_revision_updates_its_subsets(kind, policy, pod, present, release, expected):
    result = checked(united_cluster(kind, policy, pod, present), release)
    assert outcomes_of(result) == expected
    assert not any("kubectl patch" in each.remedy and "paused" in each.remedy for each in result.findings)


def test_a_uniteddeployment_of_deployments_is_judged_by_its_template_alone():
    def result(pod):
        template = {"deploymentTemplate": {"spec": workload("cloneset", "ReCreate", pod)["spec"]}}
        world = World(objects=[seen(custom("UnitedDeployment", template=template))], manager=installed((1, 8)))
        return codes(checked(world, "1.9.0"), errors=True)

    assert (result("plain"), result("groups")) == ([], ["upgrade-restarts-pods"])
