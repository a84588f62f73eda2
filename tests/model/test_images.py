import pytest

from kubectl_kruise.model.images import reports_image

DIGEST, OTHER = "sha256:" + "a" * 64, "sha256:" + "b" * 64


@pytest.mark.parametrize(
    ("spec", "image", "image_id", "is_reported"),
    [
        ("shop:1", "docker.io/library/shop:1", "", True),
        ("shop", "docker.io/library/shop:latest", "", True),
        ("acme/shop:1", "docker.io/acme/shop:1", "", True),
        ("docker.io/shop:1", "docker.io/library/shop:1", "", True),
        ("index.docker.io/library/shop:1", "shop:1", "", True),
        ("localhost:5000/shop", "localhost:5000/shop:latest", "", True),
        ("acme/shop:1", "quay.io/acme/shop:1", "", True),
        (f"shop@{DIGEST}", OTHER, f"docker.io/library/shop@{DIGEST}", True),
        (f"shop:2@{DIGEST}", "shop:1", f"docker-pullable://shop@{DIGEST}", True),
        (f"shop@{DIGEST}", f"quay.io/shop@{DIGEST}", f"quay.io/shop@{OTHER}", True),
        ("shop:1", "docker.io/library/shop:11", "", False),
        ("shop:1", "docker.io/acme/shop:1", "", False),
        ("quay.io/shop:1", "docker.io/library/shop:1", "", False),
        ("localhost:5000/shop", "localhost:5001/shop:latest", "", False),
        (f"shop:1@{DIGEST}", "docker.io/library/shop:1", f"docker.io/library/shop@{OTHER}", False),
        ("shop", DIGEST, "", False),
        ("shop", "", "", False),
    ],
)
def test_an_image_is_recognised_however_the_runtime_spells_it(spec, image, image_id, is_reported):
    assert reports_image({"image": image, "imageID": image_id}, spec) is is_reported
