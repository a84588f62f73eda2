"""A command that would delete PVCs says so first, and one that cannot tell says that."""

import json
import os
import shlex
import subprocess

import pytest
import yaml

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.resources import CLONESETS
from tests.cli.everyday.test_handing_on import PLUGIN
from tests.support.manifests import cloneset, new_image

WEB = cloneset(replicas=2, pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
SELECTOR = {"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}}}}
CONFIG = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
LOSS = "Warning: this change to cloneset/web deletes 2 PVCs: data-web-"
UNCHECKED = "Warning: could not check whether "


def install(cluster, manifest=WEB, flags=""):
    cluster.kubectl(f"apply -f - {flags}", input=json.dumps(manifest))
    cluster.kruise("reconcile --until-settled")


def warnings(cluster, line, manifest=None, **options):
    said = cluster.kruise(line, input=manifest and json.dumps(manifest), **options).stderr
    return [each for each in said.splitlines() if "PVC" in each]


@pytest.mark.parametrize("flags", ["", "--server-side --field-manager ci"])
def test_apply_warns_and_kubectl_still_gets_all_of_its_input(cluster, flags):
    install(cluster, patched(WEB, SELECTOR), flags)
    in_place = patched(patched(WEB, SELECTOR), new_image("shop:2"))
    assert warnings(cluster, f"apply -f - --dry-run=server {flags}", in_place) == []

    result = cluster.kruise(f"apply -f - -o name {flags}", input=yaml.safe_dump_all([WEB, CONFIG]))

    assert result.stderr.startswith(LOSS)
    assert result.stdout == "cloneset.apps.kruise.io/web\nconfigmap/settings\n"
    assert "nodeSelector" not in cluster.get(CLONESETS, "web")["spec"]["template"]["spec"]


def test_patch_replace_and_scale_warn_of_what_they_would_delete(cluster):
    install(cluster)
    (cluster.directory / "patch.yaml").write_text(yaml.safe_dump(SELECTOR))
    fewer = shlex.quote(json.dumps([{"op": "replace", "path": "/spec/replicas", "value": 0}]))
    for line, manifest in (
        ("patch cloneset web --type merge --patch-file patch.yaml", None),
        (f"patch clone/web --type=json --subresource scale -p {fewer}", None),
        ("replace -f -", patched(WEB, SELECTOR)),
        ("scale -f - --replicas 0", WEB),
    ):
        assert [each[: len(LOSS)] for each in warnings(cluster, f"{line} --dry-run=server", manifest)] == [LOSS], line
    assert warnings(cluster, "replace -f - --dry-run=server", patched(WEB, new_image("shop:2"))) == []
    assert cluster.get(CLONESETS, "web")["metadata"]["generation"] == 1

    [forced] = warnings(cluster, "replace --force -f -", WEB)
    assert "with --force deletes 2 PVCs" in forced


def test_a_line_that_kubectl_refuses_keeps_its_words_and_status(cluster):
    install(cluster)
    for line in ("patch clone/web -p {}", "patch clone/ghost --type merge -p {}", "apply -f absent", "apply -f"):
        ours, its = cluster.kruise(line, check=False), cluster.kubectl(line, check=False)
        assert (ours.returncode, ours.stdout, ours.stderr) == (1, its.stdout, its.stderr)


@pytest.mark.parametrize("hidden", ["persistentvolumeclaims", "controllerrevisions"])
def test_without_the_right_to_list_they_say_that_they_could_not_check(cluster, hidden):
    install(cluster)
    install(cluster, patched(WEB, SELECTOR))
    resources = {"clonesets", "clonesets/scale", "pods", "persistentvolumeclaims", "controllerrevisions"} - {hidden}
    rules = [{"apiGroups": ["*"], "resources": [*resources, "batchreleases", "rollouts"], "verbs": ["*"]}]
    user = cluster.user(rules, namespaced=True)
    lines = ["set env web A=1 --dry-run=server", "scale clone/web --replicas 1 --dry-run=server"]
    if hidden != "controllerrevisions":
        lines += ["rollout undo web --dry-run=server", "release start web --batches 1,2 --dry-run -f -"]
    for line in lines:
        [warning] = warnings(cluster, line, WEB, kubeconfig=user)
        assert (warning.startswith(UNCHECKED), hidden in warning) == (True, True), warning


def test_a_release_warns_only_if_it_recreates_pods(cluster):
    install(cluster)
    start = "release start web --batches 1,100% --dry-run"
    assert warnings(cluster, f"{start} --image app=shop:2") == []
    [warning] = warnings(cluster, f"{start} -f -", patched(WEB, SELECTOR))
    assert warning.startswith("Warning: this release of cloneset/web deletes 2 PVCs")


def test_pvcs_count_after_their_template_is_taken_out(cluster):
    install(cluster)
    cluster.patch(CLONESETS, "web", {"spec": {"volumeClaimTemplates": None}})
    assert warnings(cluster, "scale clone/web --replicas 0 --dry-run=server")[0].startswith(LOSS)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["-f - < $F", "-f /dev/stdin < <(cat $F)", "-f <(cat $F)"])
@pytest.mark.parametrize(
    "content", [json.dumps(CONFIG).encode() + b"\n" * 200_000, b"\xff{ not yaml"], ids=["big", "bad"]
)
def test_piped_input_reaches_kubectl_byte_for_byte(tmp_path, ending, content):
    (tmp_path / "input").write_bytes(content)
    (tmp_path / "kubectl").write_text('#!/bin/sh\ncat "$3"; exit 7\n')
    (tmp_path / "kubectl").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "F": str(tmp_path / "input")}
    result = subprocess.run(["bash", "-c", f"'{PLUGIN}' apply {ending}"], env=environment, capture_output=True)
    assert (result.returncode, result.stdout) == (7, content)
