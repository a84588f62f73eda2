import pytest

from kubectl_kruise.model.manager import NEWEST_RELEASE, Manager, parse_gates, parse_release
from kubectl_kruise.model.official import ControllerDeployment


@pytest.mark.parametrize(("text", "release"), [("1.8", (1, 8)), ("v1.6.2", (1, 6)), ("1.10.0-alpha1", (1, 10))])
def test_a_release_is_read_from_a_version_or_a_tag(text, release):
    assert parse_release(text) == release


@pytest.mark.parametrize("text", ["", "latest", "1", "1.5.9"])
def test_anything_else_and_an_old_release_are_refused(text):
    with pytest.raises(ValueError, match=r"not a release|not supported"):
        parse_release(text)


def test_the_last_setting_of_a_gate_wins_and_a_bare_name_is_refused():
    assert parse_gates(["A=true, B=0,", "A=False"]) == {"A": False, "B": False}
    with pytest.raises(ValueError, match="not a gate setting"):
        parse_gates(["A"])


@pytest.mark.parametrize(
    ("manager", "gate", "is_on"),
    [
        (Manager(), "CloneSetShortHash", False),
        (Manager(), "InPlaceUpdateEnvFromMetadata", True),
        (Manager(gates={"AllAlpha": True}), "CloneSetShortHash", True),
        (Manager(gates={"AllAlpha": True, "CloneSetShortHash": False}), "CloneSetShortHash", False),
        (Manager(gates={"KruiseDaemon": False}), "InPlaceUpdateEnvFromMetadata", False),
        (Manager((1, 7), {"InPlaceWorkloadVerticalScaling": True}), "InPlaceWorkloadVerticalScaling", False),
    ],
)
def test_a_gate_follows_its_setting_its_release_and_the_gate_that_it_needs(manager, gate, is_on):
    assert manager.has(gate) == is_on


@pytest.mark.parametrize(
    ("image", "args", "expected"),
    [
        ("host:5000/kruise:v1.7.3@sha256:ab", ["--feature-gates=A=true"], Manager((1, 7), {"A": True}, True)),
        ("kruise:latest", ["-feature-gates", "A=false"], Manager(NEWEST_RELEASE, {"A": False}, True)),
        ("kruise:v1.8.0", ["--feature-gates=$(GATES)"], Manager((1, 8), {}, False)),
        ("kruise:v1.8.0", ["--cloneset-scaling-exclude-preparing-delete"], Manager((1, 8), {}, True, True)),
    ],
)
def test_the_managers_deployment_tells_its_release_and_gates(image, args, expected):
    containers = [{"name": "proxy", "image": "proxy:9.9"}, {"name": "manager", "image": image, "args": args}]
    raw = {"metadata": {"name": "manager"}, "spec": {"template": {"spec": {"containers": containers}}}}
    assert ControllerDeployment(raw).as_manager() == expected
