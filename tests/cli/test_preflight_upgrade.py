import json

import pytest

from kubectl_kruise.cli.main import run
from tests.support.upgrades import outcomes, workload


def answer(cluster, *flags, **options):
    result = cluster.kruise("preflight", "upgrade", "-o", "json", *flags, check=False, **options)
    document = json.loads(result.stdout)
    mine = outcomes(each for each in document["workloads"] if each["namespace"] == cluster.namespace)
    return result.returncode, document, mine


def test_the_cluster_a_masked_dump_and_a_user_of_one_namespace_get_the_same_forecast(cluster, tmp_path):
    cluster.kubectl("apply", "-f", "-", input=json.dumps(workload("cloneset", "InPlaceIfPossible", "sidecar")))
    cluster.kruise("reconcile", "--until-settled")
    expected = {"start": "recreated 2, PVCs 2", "edit": "recreated 2, PVCs 2"}

    status, document, mine = answer(cluster, "--to", "1.6.2")
    assert (status, document["verdict"], mine) == (2, "Failed", expected)
    findings = {each["code"]: each for each in document["findings"]}
    assert "come from install-crds" in findings["upgrade-crd-takeover"]["message"]
    assert "install-crds --kruise-version 1.6 --migrate" in findings["upgrade-crd-refused"]["remedy"]

    dump = tmp_path / "dump.yaml"
    dump.write_text(cluster.kruise("dump").stdout)
    status, document, mine = answer(cluster, "--to", "1.6.2", "-f", str(dump))
    assert (status, mine) == (2, expected)

    resources = ["clonesets", "pods", "controllerrevisions", "persistentvolumeclaims"]
    rule = {"apiGroups": ["apps.kruise.io", "", "apps"], "resources": resources, "verbs": ["list"]}
    narrow = cluster.user([rule], namespaced=True)
    flags = "--to", "1.9.0", "--feature-gates", "TemplateNoDefaults=true"
    status, document, mine = answer(cluster, *flags, kubeconfig=narrow)
    assert (status, document["verdict"], mine) == (2, "Unknown", {})
    assert "statefulsets.apps.kruise.io" in [each["resource"] for each in document["unknown"] if each["mayHideError"]]
    assert answer(cluster, *flags, "--allow-unknown", kubeconfig=narrow)[0] == 0
    assert answer(cluster, "--to", "1.6.2", kubeconfig=narrow)[2]["start"] == expected["start"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "--to"),
        (["--to", "latest"], "write it like 1.9.0"),
        (["--to", "1.9", "--from", "1.2"], "the oldest supported version"),
        (["--to", "1.9", "--feature-gates", "PodWebhook"], "not a gate setting"),
    ],
)
def test_a_mistaken_flag_is_a_failure_and_no_finding(capsys, flags, complaint):
    assert run(["preflight", "upgrade", *flags]) == 1
    assert complaint in capsys.readouterr().err
