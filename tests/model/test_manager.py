import pytest

from kubectl_kruise.common.manager_flags import parse_gates, parse_version
from kubectl_kruise.formats.dump.header import HEADER_ANNOTATION, Header
from kubectl_kruise.formats.manager_deployment import manager_run_by
from kubectl_kruise.model.manager import NEWEST_VERSION, Manager
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.model.upstream import ControllerDeployment


@pytest.mark.parametrize(
    ("text", "version"),
    [("1.8", (1, 8)), ("v1.6.2", (1, 6)), ("1.10.0-alpha1", (1, 10)), ("v1.7.5", (1, 8)), ("v1.7.50", (1, 7))],
)
def test_a_release_is_read_from_a_version_or_a_tag(text, version):
    assert parse_version(text) == version


@pytest.mark.parametrize("text", ["", "latest", "1", "1.5.9"])
def test_anything_else_and_an_old_release_are_refused(text):
    with pytest.raises(ValueError, match=r"not a version|not supported"):
        parse_version(text)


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
        ("kruise:v1.9.0", ["-feature-gates", "A=false"], Manager(NEWEST_VERSION, {"A": False}, True)),
        ("kruise:v1.8.0", ["--feature-gates=$(GATES)"], Manager((1, 8), {}, False, are_gates_guessed=True)),
        ("kruise:v1.8.0", ["--cloneset-scaling-exclude-preparing-delete"], Manager((1, 8), {}, True, True)),
    ],
)
def test_the_managers_deployment_tells_its_release_and_gates(image, args, expected):
    containers = [{"name": "proxy", "image": "proxy:9.9"}, {"name": "manager", "image": image, "args": args}]
    raw = {"metadata": {"name": "manager"}, "spec": {"template": {"spec": {"containers": containers}}}}
    assert manager_run_by(ControllerDeployment(raw)) == expected


DIGEST = "kruise@sha256:ab"


def deployment(image, labels=None, gates=""):
    containers = [{"name": "manager", "image": image, "args": [f"--feature-gates={gates}"]}]
    metadata = {"name": "manager", "labels": labels}
    return ControllerDeployment({"metadata": metadata, "spec": {"template": {"spec": {"containers": containers}}}})


@pytest.mark.parametrize(
    ("found", "by_crds", "possible"),
    [
        (deployment(DIGEST), [], [6, 7, 8, 9]),
        (deployment("host:5000/kruise"), [], [6, 7, 8, 9]),
        (deployment("kruise:2025.03"), [], [6, 7, 8, 9]),
        (deployment("kruise:latest"), [6, 7, 8], [6, 7, 8]),
        (deployment(DIGEST), [7], [7]),
        (deployment("kruise:v1.8.3"), [9], [8]),
        (deployment(DIGEST, {"helm.sh/chart": "kruise-1.7.3"}), [6, 7, 8], [7]),
        (deployment(DIGEST, {"app.kubernetes.io/version": "v1.6.4"}), [], [6]),
        (deployment(DIGEST, {"helm.sh/chart": "kruise-1.7.3"}), [9], [7, 9]),
        (deployment(DIGEST, {"helm.sh/chart": "platform-1.7.0", "app.kubernetes.io/version": "1.7.0"}), [9], [9]),
        (deployment(DIGEST, gates="StatefulSetAutoResizePVCGate=false"), [], [8, 9]),
    ],
)
def test_the_release_follows_from_the_evidence_or_is_unknown(found, by_crds, possible):
    manager = manager_run_by(found, [(1, minor) for minor in by_crds])
    assert manager.possible_versions == tuple((1, minor) for minor in possible)
    assert manager.version == (1, possible[-1])
    assert bool(manager.version_doubt) == (len(possible) > 1)
    assert not manager.overridden((1, 7), {}).version_doubt


def test_a_manager_that_is_too_old_is_not_taken_for_a_new_one():
    manager = manager_run_by(deployment("kruise:v1.5.5"))
    assert (manager.version, manager.is_inspected) == ((1, 6), False)
    assert "version 1.5, which is too old" in manager.version_doubt


def test_a_gate_is_sure_only_if_every_possible_release_agrees():
    manager = manager_run_by(deployment(DIGEST))
    assert manager.is_sure_of("CloneSetShortHash")
    assert not manager.is_sure_of("PodIndexLabel")


def test_a_dump_keeps_the_doubt_and_does_not_call_the_manager_inspected():
    manager = manager_run_by(deployment(DIGEST))
    document = Header(0, manager, (1, 34), is_masked=True).around([])
    assert Header.of(document).manager == manager
    assert '"inspected": false' in document["metadata"]["annotations"][HEADER_ANNOTATION]


@pytest.mark.parametrize(
    ("manager", "host_port"),
    [
        (Manager(), None),
        (Manager((1, 6)), 80),
        (Manager(gates={"DefaultHostNetworkHostPortsInPodTemplates": True}), 80),
        (Manager((1, 9), {"AllAlpha": True}), None),
        (Manager((1, 10), {"AllAlpha": True}), 80),
    ],
)
def test_host_ports_are_filled_in_by_1_6_and_under_their_gate(manager, host_port):
    template = {"spec": {"hostNetwork": True, "containers": [{"name": "app", "ports": [{"containerPort": 80}]}]}}
    defaulted = with_webhook_defaults(template, manager.version, host_ports=manager.defaults_host_ports)
    assert defaulted["spec"]["containers"][0]["ports"][0].get("hostPort") == host_port


@pytest.mark.parametrize(("version", "is_on"), [((1, 7), False), ((1, 8), True)])
def test_a_blanket_setting_follows_the_stage_that_a_gate_has_in_that_version(version, is_on):
    assert Manager(version, {"AllAlpha": False}).has("StatefulSetAutoDeletePVC") == is_on
