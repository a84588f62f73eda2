"""Rollouts that go well."""

from tests.real.three_kinds import TARGETS, ThreeKinds
from tests.support.builders import patched
from tests.support.in_place import READS_LABEL
from tests.support.manifests import cloneset
from tests.support.watching import Running, names, uids


def test_an_in_place_rollout_keeps_pods_addresses_and_data(cluster):
    shop = ThreeKinds(cluster)
    identities, signatures = shop.identities(), shop.signatures()

    shop.set_image("2")
    shop.wait_until_serving("2")

    assert shop.running_images() == {shop.image("2")}
    assert (shop.identities(), shop.signatures(), shop.fewest_ready()) == (identities, signatures, 1)
    assert shop.verdicts("--check", "--stuck-after=0s") == {"Healthy"}


def test_a_recreate_rollout_keeps_the_data_of_all_but_the_cloneset(cluster):
    shop = ThreeKinds(cluster, in_place=False, ordered=True)
    old_pods, signatures = uids(shop.pods().values()), shop.signatures()
    old_volumes = [cluster.sandbox.volumes.folder_of(pvc["spec"]["volumeName"]) for pvc in shop.web.pvcs()]
    shop.stop_loop()

    shop.set_image("2")
    cluster.kruise("reconcile --until-settled --timeout=200s")

    assert shop.verdicts("--check") == {"Healthy"}
    assert (shop.running_images(), shop.fewest_ready()) == ({shop.image("2")}, 1)
    assert not set(old_pods.values()) & set(uids(shop.pods().values()).values())
    kept = {place for place, signature in shop.signatures().items() if signature == signatures[place]}
    assert kept == {(app, node) for app, node in signatures if app != "web"}
    cluster.eventually(lambda: not any(folder.exists() for folder in old_volumes))


def test_another_name_for_the_same_image_finishes_and_history_can_be_truncated(cluster):
    shop = ThreeKinds(cluster)
    identities = shop.identities()

    for tag in ("1-alias", shop.pinned("1")):
        containers = shop.container_ids()
        shop.set_image(tag)
        shop.wait_until_serving(tag)
        assert not containers & shop.container_ids()
    assert (shop.identities(), shop.fewest_ready()) == (identities, 1)

    containers, revisions = shop.container_ids(), [workload.revisions() for workload in shop.workloads]
    assert [len(each) for each in revisions] == [3] * len(TARGETS)
    cluster.kruise("history truncate --keep 0")
    assert [names(workload.revisions()) for workload in shop.workloads] == [names(each[-1:]) for each in revisions]
    assert (shop.verdicts("--check", "--stuck-after=0s"), shop.container_ids()) == ({"Healthy"}, containers)


def test_with_no_daemon_a_label_that_env_reads_costs_no_volume(cluster):
    template = {"metadata": {"labels": {"mode": "a"}}, "spec": {"containers": [READS_LABEL]}}
    manifest = cloneset(replicas=1, pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
    web = Running(cluster, patched(manifest, spec={"template": template}))
    web.settle()
    before = uids([*web.pods(), *web.pvcs()])

    web.edit({"spec": {"template": {"metadata": {"labels": {"mode": "b"}}}}})
    # Longer than a daemon takes to report, after which a pod with no PVC would be recreated.
    assert cluster.kruise("reconcile --until-settled --timeout 8s", check=False).returncode == 1

    assert (uids([*web.pods(), *web.pvcs()]), web.ready_images()) == (before, {"shop:1": 1})
    assert "waits for kruise-daemon" in cluster.kruise("status web --stuck-after 0s").stdout
