"""A file that holds one object, and nothing that it refers to."""

import pytest

from kubectl_kruise.cli.main import run
from tests.support.dumps import saved

TARGET = {"targetRef": {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "name": "web"}}
DOUBTED = "if the file is complete, cloneset/web does not exist"
ENDLESS = {"completionPolicy": {"type": "Never"}}
REQUEST = {"podName": "web-0", "containers": [{"name": "app"}]}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "verdict", "says", "code"),
    [
        ("PodUnavailableBudget", TARGET, {}, "Degraded", DOUBTED, 0),
        ("WorkloadSpread", TARGET | {"subsets": [{"name": "a"}]}, {}, "Degraded", DOUBTED, 0),
        ("ContainerRecreateRequest", REQUEST, {"phase": "Completed"}, "Failed", "If the file is complete, the pod", 2),
        ("BroadcastJob", ENDLESS, {"phase": "running", "desired": 0}, "Degraded", "no node fits its pod", 0),
        ("BroadcastJob", ENDLESS, {"phase": "running", "desired": 1, "succeeded": 1}, "Healthy", "it stays", 0),
        ("BroadcastJob", {}, {"phase": "running", "desired": 2, "active": 2}, "Unknown", "its active pods", 0),
        ("EphemeralJob", {}, {"phase": "Failed"}, "Failed", "error job-failed", 2),
        ("EphemeralJob", {}, {"phase": "Running"}, "Unknown", "its phase is Running", 0),
    ],
)
def test_it_says_no_more_than_the_file_shows(tmp_path, capsys, kind, spec, status, verdict, says, code):
    group = "policy" if kind == "PodUnavailableBudget" else "apps"
    metadata = {"name": "one", "namespace": "shop", "uid": "one", "creationTimestamp": "2027-01-15T08:00:00Z"}
    item = {"apiVersion": f"{group}.kruise.io/v1alpha1", "kind": kind, "metadata": metadata}
    path = saved(tmp_path, item | {"spec": spec, "status": status})
    assert run(["status", "-f", path, "--check"]) == code
    text = " ".join(capsys.readouterr().out.split())
    assert f"{verdict} {kind.lower()}/one" in text
    assert says in text
