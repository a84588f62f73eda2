import json

import pytest
import yaml

from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION, EVERY_ORDINAL
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    CLONESETS,
    DEPLOYMENTS,
    NATIVE_STATEFULSETS,
    PODS,
    ROLLOUTS,
)
from tests.support.builders import patched
from tests.support.everyday import deployment, rollout
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import DropReply, Pass, nth
from tests.support.statefulsets import native_statefulset

WEB = "cloneset.apps.kruise.io/web"


def container(cluster, name="web", resource=CLONESETS):
    return cluster.get(resource, name)["spec"]["template"]["spec"]["containers"][0]


def pod_names(cluster):
    return sorted(pod["metadata"]["name"] for pod in cluster.list(PODS))


def is_write(request):
    return request.is_write


def test_every_target_is_changed_and_a_missing_one_stops_nothing(cluster):
    cluster.create(cloneset())
    cluster.create(deployment("old"))
    for resource in (ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS):
        spec = {key: value for key, value in cloneset("db")["spec"].items() if key != "replicas"}
        cluster.create(cloneset("db") | {"apiVersion": resource.api_version, "kind": resource.kind, "spec": spec})

    result = cluster.kruise("set image clone/ghost clone/web asts/db ads/db deploy/old app=shop:2", check=False)

    assert result.returncode == 1
    assert result.stderr == 'Error from server (NotFound): clonesets.apps.kruise.io "ghost" not found\n'
    changed = (WEB, "statefulset.apps.kruise.io/db", "daemonset.apps.kruise.io/db", "deployment.apps/old")
    assert result.stdout.splitlines() == [f"{name} image updated" for name in changed]
    assert container(cluster, "db", ADVANCED_DAEMONSETS)["image"] == "shop:2"
    assert container(cluster, "old", DEPLOYMENTS)["image"] == "shop:2"
    assert cluster.kruise("set image web app=shop:2").stdout == ""


def test_a_dry_run_never_writes(cluster, running, proxy):
    running(replicas=1)
    cluster.patch(CLONESETS, "web", new_image("shop:2"))
    cluster.kruise("reconcile --until-settled")
    before = cluster.get(CLONESETS, "web")
    commands = (
        *("set image web app=x", "set env web A=1", "set resources web --limits cpu=1", "set sa web shop"),
        *(
            "rollout pause web",
            "rollout restart web",
            "rollout undo web",
            f"scaledown web --pods {pod_names(cluster)[0]}",
        ),
    )
    for command in commands:
        assert cluster.kruise(f"{command} --dry-run=client", kubeconfig=proxy.kubeconfig).stdout.endswith(
            " (dry run)\n"
        )
    assert not any(map(is_write, proxy.requests))
    for command in commands:
        assert cluster.kruise(f"{command} --dry-run=server").stdout.endswith(" (server dry run)\n")
    assert cluster.get(CLONESETS, "web") == before


def test_a_refused_command_writes_nothing(cluster, running, proxy):
    running(replicas=2)
    refusals = {
        "set image web ghost=x": 'container named "ghost"',
        "set env web -c ghost A=1": 'container named "ghost"',
        "set resources web -c ghost --limits cpu=1": 'container named "ghost"',
        f"scaledown web --pods {pod_names(cluster)[0]},ghost": 'pod "ghost"',
        "rollout undo web --to-revision 9": "revision 9",
        "rollout undo web": "no last revision",
        "rollout history web --revision 9": "revision 9",
        "rollout resume web": 'error: clonesets.apps.kruise.io "web" is not paused',
        "rollout restart": "error: required resource not specified",
        "set env clone A=1": "no name was specified",
        "set env web A=1 --dry-run=": "invalid dry-run value",
        "set env web A=1 -o wide": "output format",
        "set env web A=1 -o jsonpath={.a": "jsonpath",
        "rollout restart deploy/web clone/web --dry-run=client": "no dry run",
    }
    for command, complaint in refusals.items():
        result = cluster.kruise(command, kubeconfig=proxy.kubeconfig, check=False)
        assert (result.returncode, result.stdout) == (1, ""), command
        assert complaint in result.stderr
    assert not any(map(is_write, proxy.requests))


def test_a_change_made_meanwhile_is_kept(cluster, proxy):
    cluster.create(cloneset())
    proxy.rule = nth(1, Pass(before=lambda *_: cluster.patch(CLONESETS, "web", new_image("shop:2"))), is_write)

    cluster.kruise("set env web A=1", kubeconfig=proxy.kubeconfig)

    assert container(cluster) == {"name": "app", "image": "shop:2", "env": [{"name": "A", "value": "1"}]}


def test_a_scaledown_whose_reply_is_lost_counts_each_pod_once(cluster, running, proxy):
    running()
    first, *others = pod_names(cluster)
    proxy.rule = nth(1, DropReply(), is_write)

    result = cluster.kruise(f"scaledown clone web --pods {first},{first}", kubeconfig=proxy.kubeconfig)

    assert result.stdout == f"# web delete pods [{first}] successfully\n{WEB} selective pod deletion\n"
    assert cluster.kruise(f"scaledown web --pods {first}", check=False).returncode == 1
    cluster.kruise("reconcile --until-settled")
    cluster.eventually(lambda: pod_names(cluster) == others)


def test_undo_removes_what_was_added_since(cluster, running):
    running(replicas=1)
    cluster.kruise("set serviceaccount web shop --record --request-timeout 90s")
    cluster.kruise("reconcile --until-settled")
    cause = "kubectl-kruise set serviceaccount web shop --record=true"
    assert cluster.kruise("rollout history web").stdout == (
        f"{WEB} \nREVISION  CHANGE-CAUSE\n1         <none>\n2         {cause}\n\n"
    )
    assert "  Service Account:\tshop\n" in cluster.kruise("rollout history web --revision 2").stdout

    assert cluster.kruise("rollout undo clone/web clone/web").stdout == f"{WEB} rolled back\n"

    assert "serviceAccountName" not in cluster.get(CLONESETS, "web")["spec"]["template"]["spec"]
    assert "skipped rollback" in cluster.kruise("rollout undo web --to-revision 1").stdout


def test_a_template_change_keeps_a_release_s_hold_in_the_same_request(cluster, proxy):
    cluster.create(cloneset(updateStrategy={"partition": 1}))
    cluster.patch(CLONESETS, "web", {"metadata": {"annotations": {CONTROL_ANNOTATION: '{"name": "web"}'}}})

    result = cluster.kruise("rollout restart web", kubeconfig=proxy.kubeconfig)

    (write,) = filter(is_write, proxy.requests)
    assert write.json["spec"].keys() == {"template", "updateStrategy"}
    assert cluster.get(CLONESETS, "web")["spec"]["updateStrategy"]["partition"] == "100%"
    assert "a release controls" in result.stderr


def test_a_released_native_workload_is_not_left_to_kubectl(cluster):
    for name, annotations in (("db", {CONTROL_ANNOTATION: '{"name": "db"}'}), ("free", {})):
        cluster.create(patched(native_statefulset(name, replicas=0), metadata={"annotations": annotations}))

    result = cluster.kruise("set image sts db free app=shop:2")

    assert result.stdout == "statefulset.apps/db image updated\nstatefulset.apps/free image updated\n"
    path = "spec.updateStrategy.rollingUpdate.partition"
    assert [value_at(each, path) or 0 for each in cluster.list(NATIVE_STATEFULSETS)] == [EVERY_ORDINAL, 0]


def test_a_change_that_deletes_pvcs_says_so_on_stderr_alone(cluster, running):
    running(replicas=2, pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
    first = pod_names(cluster)[0]
    assert cluster.kruise("set image web app=shop:2 --dry-run=server").stderr == ""
    assert f"1 PVC: data-{first}" in cluster.kruise(f"scaledown web --pods {first} --dry-run=client").stderr
    assert "deletes 2 PVCs" in cluster.kruise("scale clone/web --replicas 0 --dry-run=server").stderr

    result = cluster.kruise("set resources web --limits cpu=1")

    assert result.stdout == f"{WEB} resource requirements updated\n"
    assert result.stderr.startswith("Warning: this change to cloneset/web deletes 2 PVCs: data-web-")


def test_files_folders_and_selectors_name_targets(cluster):
    folder = cluster.directory / "app" / "inner"
    folder.mkdir(parents=True)
    for manifest in (cloneset(), deployment("old")):
        manifest["metadata"]["labels"] = {"tier": manifest["metadata"]["name"]}
        cluster.create(manifest)
        (folder / f"{manifest['metadata']['name']}.yaml").write_text(yaml.safe_dump(manifest))

    assert cluster.kruise("rollout pause -R -f app -o name").stdout == f"{WEB}\ndeployment.apps/old\n"
    (folder / "kustomization.yaml").write_text("resources: [web.yaml, old.yaml]")
    assert cluster.kruise("rollout resume -k app/inner -l tier=web").stdout == f"{WEB} resumed\n"
    assert cluster.kruise("set env clone -l tier=web A=1 -o jsonpath={..env[0].name}").stdout == "A"
    both = cluster.kruise("set env clone,deploy --all -e - -o yaml", input="# note\nB=2\n").stdout
    assert [each["kind"] for each in yaml.safe_load_all(both)] == ["CloneSet", "Deployment"]
    assert container(cluster, "old", DEPLOYMENTS)["env"] == [{"name": "B", "value": "2"}]


def test_local_needs_no_cluster(cluster, tmp_path):
    (nowhere := tmp_path / "empty").touch()
    result = cluster.kruise("set image -f - app=x --local -o json", input=json.dumps(cloneset()), kubeconfig=nowhere)
    assert json.loads(result.stdout) == cloneset(image="x")


def test_a_secret_is_referred_to_and_shown_only_on_request(cluster):
    cluster.create(cloneset())
    cluster.kubectl("create secret generic db --from-literal=pass-word=hunter2 --from-literal=user=ada")

    cluster.kruise("set env web --from secret/db --keys pass-word --prefix DB_")

    heading = "# CloneSet web, container app\n"
    assert cluster.kruise("set env web --list").stdout == f"{heading}# DB_PASS_WORD from secret db, key pass-word\n"
    assert cluster.kruise("set env web --list --resolve").stdout == f"{heading}DB_PASS_WORD=hunter2\n"


@pytest.mark.crds("kruise-next")
def test_pause_is_written_in_the_stored_version(cluster):
    cluster.create(cloneset() | {"apiVersion": "apps.kruise.io/v1beta1"})
    cluster.kruise("rollout pause web")
    assert value_at(cluster.get(CLONESETS, "web"), "spec.updateStrategy.rollingUpdate.paused") is True


@pytest.mark.crds("rollouts-0.6.2")
def test_a_rollout_is_approved_described_and_undone_through_its_paused_deployment(cluster):
    cluster.create(deployment(replicas=1))
    for change in ({}, new_image("shop:2")):
        cluster.patch(DEPLOYMENTS, "web", change)
        cluster.kruise("rollout status deploy/web --timeout 90s")
    cluster.kruise("rollout pause deploy/web")
    cluster.create(rollout(workload=deployment()))
    step = {"currentStepIndex": 2, "currentStepState": "StepPaused", "nextStepIndex": -1}
    required = {"canaryReplicas": 1, "canaryReadyReplicas": 1, "canaryRevision": "a", "podTemplateHash": "a"}
    status = step | {"canaryStatus": step | required | {"finalisingStep": ""}}
    cluster.patch(ROLLOUTS, "web", {"status": status}, subresource="status")

    assert " Step:             2/2\n" in cluster.kruise("describe rollout web").stdout
    assert "StepPaused" in cluster.kruise("get rollout web").stdout
    assert cluster.kruise("rollout approve rollout/web").stdout == "rollout.rollouts.kruise.io/web approved\n"
    cluster.kruise("rollout undo rollout/web --fast --dry-run=server")
    assert step | {"currentStepState": "StepReady"} == {
        key: cluster.get(ROLLOUTS, "web")["status"]["canaryStatus"][key] for key in step
    }
    assert cluster.kruise("rollout undo rollout/web deploy/web").stdout == "deployment.apps/web rolled back\n"
    assert container(cluster, resource=DEPLOYMENTS)["image"] == "shop:1"
