from tests.real.three_kinds import ThreeKinds

SIGN = "cat /proc/sys/kernel/random/uuid | tee /data/signature"
SIGNATURE = "cat /data/signature 2>/dev/null || true"


def identities(pods):
    return {name: (pod["metadata"]["uid"], pod["status"]["podIP"]) for name, pod in pods.items()}


def test_an_in_place_rollout_keeps_pods_addresses_and_data(cluster):
    shop = ThreeKinds(cluster)
    before, signatures = identities(shop.pods()), shop.in_each_pod(SIGN)

    shop.set_image("2")
    shop.wait_until_serving("2")

    assert identities(shop.pods()) == before
    assert shop.in_each_pod(SIGNATURE) == signatures
    assert set(shop.in_each_pod("cat /tmp/image").values()) == {shop.image("2")}
    assert shop.verdicts("--check", "--stuck-after=0s") == {"Healthy"}
