"""States recorded beside kruise-manager 1.9.0. The answers are model-labelled."""

import json
from pathlib import Path

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kinds.registry import KINDS
from tests.support.dumps import first, opened, plain_list, saved

STATES = Path(__file__).resolve().parents[1] / "data" / "subsets"
# The exit status, the codes on objects that have no planner, and what is said.
CASES = {
    "spread-subset-has-no-nodes": (2, "budget-used-up subset-unschedulable", ["correct subset d in workloadspread"]),
    "uniteddeployment-subset-unschedulable": (2, "subset-unschedulable", ["subset west of UnitedDeployment web"]),
    "healthy": (0, "", ["allows 1 more", "succeeded on 1 of 1 node"]),
    "subset-partition": (0, "", ["kubectl patch uniteddeployments.apps.kruise.io web"]),
    "jobs": (2, "job-failed job-stuck", ["pod fails-pg2fk failed", "cannot pull unpullable:1", "no node fits"]),
    "recreate-requests": (2, "job-failed job-stuck", ["on node node-", "kruise-daemon"]),
    "spread-full": (2, "budget-used-up pods-outside-subsets subset-unschedulable target-missing", ["zone In (d)"]),
}
NEVER = ("revert the template", "rollout undo cloneset", "patch clonesets")


def status(path, capsys, *flags):
    return run(["status", "-f", str(path), "--stuck-after", "0s", "--check", *flags]), capsys.readouterr().out


def codes(path, capsys):
    document = json.loads(status(path, capsys, "-o", "json")[1])
    return " ".join(sorted({each["code"] for item in document["resources"] for each in item["findings"]}))


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_state_is_told_and_its_remedy_goes_to_the_owner(name, capsys):
    exit_status, expected, says = CASES[name]
    result, text = status(STATES / f"{name}.json", capsys)
    assert (result, codes(STATES / f"{name}.json", capsys)) == (exit_status, expected)
    assert [words for words in says if words not in text] == []
    assert [words for words in NEVER if words in text] == []


@pytest.mark.parametrize("name", CASES)
def test_masks_hide_env_values_and_change_no_finding(name, capsys, tmp_path):
    path = STATES / f"{name}.json"
    document = json.loads(path.read_text()) | {"items": masked([*opened(path).snapshot], (1, 9), KINDS)}
    assert "secret-" not in json.dumps(document)
    assert codes(saved(tmp_path, document), capsys) == CASES[name][1]


def container(spec):
    return spec["template"]["cloneSetTemplate"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize(
    ("edit", "lost"),
    [
        pytest.param(lambda spec: None, [], id="nothing"),
        pytest.param(lambda spec: container(spec).update(image="shop:2"), [], id="an image"),
        # kruise-manager deleted these three.
        pytest.param(lambda spec: container(spec)["env"][0].update(value="2"), ["2bcfm", "85x96", "znlx5"], id="env"),
        pytest.param(lambda spec: spec.update(replicas=2), ["znlx5"], id="fewer replicas"),
        pytest.param(lambda spec: spec["topology"]["subsets"].pop(), ["2bcfm", "znlx5"], id="a removed subset"),
    ],
)
def test_plan_names_the_pvcs_that_the_subsets_lose(edit, lost, capsys, tmp_path):
    state = STATES / "healthy.json"
    live = first(json.loads(state.read_text()), "UnitedDeployment")
    manifest = json.loads(live["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"])
    edit(manifest["spec"])
    change = saved(tmp_path, plain_list([manifest]))
    result = run(["plan", "-f", change, "--state", str(state), "--fail-on", "data-loss", "-o", "json"])
    forecasts = json.loads(capsys.readouterr().out)["workloads"]
    assert sorted(name[-5:] for each in forecasts for name in each["claimsDeleted"]) == lost
    assert result == (2 if lost else 0)
