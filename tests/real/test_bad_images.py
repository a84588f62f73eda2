"""A bad image costs each workload one pod, `status` names the cause, and `rollout undo` brings the pod back."""

import pytest

from tests.real.three_kinds import ThreeKinds
from tests.support.pod_history import container_of


def cannot_pull(container):
    return container["state"].get("waiting", {}).get("reason") in ("ErrImagePull", "ImagePullBackOff")


def keeps_crashing(container):
    return container["lastState"].get("terminated", {}).get("exitCode") == 1


@pytest.mark.parametrize(
    ("tag", "has_failed", "cause"),
    [("unpullable", cannot_pull, "cannot pull"), ("crashing", keeps_crashing, "exit 1")],
    ids=["unpullable", "crashing"],
)
def test_undo_recovers_from_it(cluster, tag, has_failed, cause):
    shop = ThreeKinds(cluster)
    identities, signatures = shop.identities(), shop.signatures()

    shop.set_image(tag)
    for name in shop.first_updated(tag):
        cluster.eventually(lambda name=name: any(has_failed(container_of(pod)) for pod in shop.history.of(name)))

    for screen in shop.explanations():
        assert "Stuck" in screen
        assert cause in screen
        assert "rollout undo" in screen
    assert cluster.kruise("status --check --stuck-after=0s", check=False).returncode == 2

    shop.undo()
    shop.wait_until_serving("1")
    assert (shop.identities(), shop.signatures(), shop.fewest_ready()) == (identities, signatures, 1)
    assert shop.verdicts("--check", "--stuck-after=0s") == {"Healthy"}


def test_an_ordered_statefulset_also_needs_the_deletion_that_status_prints(cluster):
    shop = ThreeKinds(cluster, ordered=True)
    signatures = shop.signatures()
    shop.set_image("crashing")
    shop.first_updated("crashing")
    cluster.eventually(lambda: keeps_crashing(container_of(shop.pods()["db-1"])))

    shop.undo()
    cluster.eventually(shop.db.is_observed)
    shop.delete_as_advised("db", "ordinal-blocked")

    shop.wait_until_serving("1")
    assert shop.signatures() == signatures
