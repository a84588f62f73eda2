"""The promises of docs/public.md, checked against the code of release 0.1.0."""

import json
import socket
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from kubectl_kruise.model.resources import CLONESETS, PODS, PVCS
from tests.diagnose.test_report import CODES
from tests.support.manifests import cloneset, new_image
from tests.support.webhooks import Outage, aimed_at, small_configurations

CHECKOUT = Path(__file__).resolve().parents[2]
IN_PLACE = {"type": "InPlaceIfPossible"}


def printed_by(source, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd="/", env={"PYTHONPATH": str(source)}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return set(json.loads(done.stdout))


def fields(value, path=""):
    """The path and JSON type of everything in a document but its nulls."""
    if value is None:
        return set()
    found = {f"{path}: {type(value).__name__}"}
    if isinstance(value, dict):
        return found.union(*(fields(each, f"{path}.{key}") for key, each in value.items()))
    if isinstance(value, list):
        return found.union(*(fields(each, f"{path}[]") for each in value))
    return found


def codes(document):
    findings = [*document["findings"], *(each for workload in document["workloads"] for each in workload["findings"])]
    return {each["code"] for each in findings}


def images(cluster, name):
    return sorted(pod["spec"]["containers"][0]["image"] for pod in cluster.list(PODS, f"app={name}"))


def uids(cluster):
    return {each["metadata"]["uid"] for resource in (PODS, PVCS) for each in cluster.list(resource)}


@pytest.mark.slow
def test_its_commands_and_flags_are_all_still_there(earlier_source):
    script = Path(__file__).with_name("interface.py")
    theirs, ours = printed_by(earlier_source, script), printed_by(CHECKOUT, script)
    assert {"kruise plan --fail-on=data-loss", "kruise history truncate --keep VALUE", "--context"} <= theirs
    assert "kruise plan --allow-unknown" in ours - theirs, "both lists came from one release"
    assert theirs - ours == set()


@pytest.mark.slow
def test_its_finding_codes_are_all_still_there(earlier_source):
    script = "import json; from kubectl_kruise.insight.finding import DOCS; print(json.dumps(list(DOCS)))"
    theirs = printed_by(earlier_source, "-c", script)
    assert "pvc-loss-ahead" in theirs
    assert theirs - set(CODES) == set()


def test_the_sandbox_keeps_its_import_path():
    # In parts, so that a tool which moves modules and rewrites their imports cannot update this test too.
    sandbox = import_module(".".join(["kubectl_kruise", "sandbox", "control_plane"])).Sandbox
    assert hasattr(sandbox, "__enter__")


# A command line, its exit status, and a field that shows that the state is rich enough to fill its document.
DOCUMENTS = [
    ("status --check", 0, ".workloads[].findings[].commands[].destroys: str"),
    ("plan -f next.json --fail-on data-loss", 2, ".workloads[].claimDetails[].size: str"),
    ("history web", 0, "[].name: str"),
    ("reconcile --dry-run", 0, ".actions[].verb: str"),
]


def test_its_json_fields_exit_statuses_and_dump_still_hold(cluster, earlier_release):
    cluster.create(cloneset(replicas=2, pvcs=True))
    earlier_release.kruise("reconcile --until-settled")
    cluster.patch(CLONESETS, "web", new_image("shop:2", updateStrategy={"partition": 1}))
    earlier_release.kruise("reconcile --until-settled")
    before = uids(cluster)
    assert json.loads(cluster.kruise("reconcile --once -o json").stdout)["actions"] == []
    assert uids(cluster) == before
    cluster.create(cloneset("idle", replicas=1))
    changed = cloneset(replicas=2, pvcs=True, image="shop:3", updateStrategy={"partition": 0})
    (cluster.directory / "next.json").write_text(json.dumps(changed))
    (cluster.directory / "dump.yaml").write_text(earlier_release.kruise("dump").stdout)

    for line, status, sample in DOCUMENTS:
        theirs, ours = (each.kruise(f"{line} -o json", check=False) for each in (earlier_release, cluster))
        assert (theirs.returncode, ours.returncode) == (status, status), (line, theirs.stderr, ours.stderr)
        promised = fields(json.loads(theirs.stdout))
        assert any(each.endswith(sample) for each in promised), (line, promised)
        assert promised - fields(json.loads(ours.stdout)) == set(), line

    theirs, ours = (
        json.loads(each.kruise("status web -f dump.yaml -o json").stdout) for each in (earlier_release, cluster)
    )
    assert "partition-holds" in codes(theirs)
    assert codes(theirs) <= codes(ours)
    for key in ("verdict", "replicas", "revisions", "pods", "claims"):
        assert holds(ours["workloads"][0][key], theirs["workloads"][0][key]), key
    forecast = json.loads(cluster.kruise("plan -f next.json --state dump.yaml -o json").stdout)
    assert sorted(forecast["workloads"][0]["claimsDeleted"]) == sorted(
        each["metadata"]["name"] for each in cluster.list(PVCS)
    )


def holds(ours, theirs):
    """Equal, but for fields that were added since."""
    if isinstance(theirs, dict):
        return all(key in ours and holds(ours[key], each) for key, each in theirs.items())
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(holds, ours, theirs))
    return ours == theirs


def test_a_rescue_that_it_began_is_seen_and_ends_without_a_trace(cluster, earlier_release):
    cluster.create(cloneset(replicas=0))
    # Bound and not listening: connections are refused, and nothing else can take the port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outage = Outage(cluster, [aimed_at(closed.getsockname()[1], each) for each in small_configurations()])
        cluster.afterwards(outage.end)
        outage.begin()
        earlier_release.kruise("rescue start --yes --workloads")
        cluster.eventually(outage.admits_pods)
        assert outage.configurations() != outage.original

        assert "rescue-open" in codes(json.loads(cluster.kruise("status -o json").stdout))
        cluster.kruise("rescue stop")

        assert outage.configurations() == outage.original


def test_releases_that_it_began_can_be_finished_and_aborted(cluster, earlier_release):
    for name in ("web", "api"):
        cluster.create(cloneset(name, replicas=2, updateStrategy=IN_PLACE))
    earlier_release.kruise("reconcile --until-settled")
    before = uids(cluster)
    for name in ("web", "api"):
        earlier_release.kruise(f"release start {name} --batches 1,100% --image app=shop:2")
    earlier_release.kruise("reconcile --until-settled")
    assert images(cluster, "web") == images(cluster, "api") == ["shop:1", "shop:2"]

    cluster.kruise("release promote web")
    cluster.kruise("release abort api")
    cluster.kruise("reconcile --until-settled")

    assert (images(cluster, "web"), images(cluster, "api")) == (["shop:2"] * 2, ["shop:1"] * 2)
    assert uids(cluster) == before
