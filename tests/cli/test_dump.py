"""`dump` on a real API server."""

import json

import pytest
import yaml

from kubectl_kruise.formats.dump.header import HEADER_ANNOTATION
from kubectl_kruise.model.resources import CLONESETS, PODS
from tests.support import bare_objects
from tests.support.manifests import cloneset

OLD_SECRET, SECRET = "first-hunter2", "second-hunter2"


def manifest(password, **spec):
    web = cloneset(replicas=2, pvcs=True, **spec)
    web["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": password}]
    return json.dumps(web)


def troubled(cluster):
    """Held halfway through a change of password, with a pod that hangs."""
    for text in (manifest(OLD_SECRET), manifest(SECRET, updateStrategy={"partition": 1})):
        cluster.kubectl("apply -f -", input=text)
        cluster.kruise("reconcile web --until-settled")
    name = cluster.list(PODS)[0]["metadata"]["name"]
    cluster.patch(PODS, name, {"metadata": {"finalizers": ["example.com/hold"]}})
    cluster.delete(PODS, name)
    cluster.eventually(lambda: cluster.get(PODS, name)["metadata"]["deletionGracePeriodSeconds"] == 0)
    cluster.kruise("reconcile web --once")


def names(dump, kind):
    return {item["metadata"]["name"] for item in dump["items"] if item["kind"] == kind}


@pytest.mark.parametrize("cluster", ["ours", "kruise-1.9.0"], indirect=True)
def test_a_colleague_with_no_cluster_sees_the_same_and_no_env_value(cluster):
    troubled(cluster)
    dumps = {
        "masked": cluster.kruise("dump web").stdout,
        "shown": cluster.kruise("dump web --show-env -o json").stdout,
        "plain": cluster.kubectl("get clonesets,pods,pvc,controllerrevisions -o yaml").stdout,
    }

    def seen(*source, **options):
        def ask(line):
            return json.loads(cluster.kruise([*line.split(), "-o", "json", *source], **options).stdout)

        findings = ask("status web --stuck-after 0s")["workloads"][0]["findings"]
        return (
            [(each["code"], each["objects"]) for each in findings],
            ask("reconcile web --dry-run"),
            ask("history web"),
        )

    live = seen()
    assert live[0]
    assert "hunter2" not in dumps["masked"]
    assert OLD_SECRET in dumps["shown"]
    for name, text in dumps.items():
        (cluster.directory / name).write_text(text)
        found = seen("-f", name, kubeconfig=cluster.directory / "absent")
        # A plain List lacks what some findings rest on.
        assert found[name == "plain" :] == live[name == "plain" :], name


def test_kubectl_reads_a_dump_as_a_list(cluster):
    cluster.create(cloneset(replicas=1))
    cluster.kruise("reconcile web --until-settled")
    text = cluster.kruise("dump").stdout
    listed = cluster.kubectl("create --dry-run=client --validate=false -o name -f -", input=text).stdout.split()
    assert len(listed) == len(yaml.safe_load(text)["items"])
    assert listed[0] == "cloneset.apps.kruise.io/web"


def test_other_peoples_objects_are_left_out_unless_they_bear_on_the_workload(cluster):
    for name in ("web", "web-api", "db"):
        cluster.create(cloneset(name, replicas=1, pvcs=True))
    cluster.kruise("reconcile --until-settled")
    for name in ("web", "db"):
        cluster.patch(CLONESETS, name, {"metadata": {"labels": {"team": "shop"}}})
    own = cluster.kubectl("get pods,pvc,controllerrevisions -l 'app in (web,db)' -o json").stdout
    own = json.loads(own)
    mount = {"name": "data", "persistentVolumeClaim": {"claimName": min(names(own, "PersistentVolumeClaim"))}}
    cluster.create(bare_objects.pod("backup", volumes=[mount]))
    cluster.create(bare_objects.pod("stray") | {"metadata": {"name": "stray", "labels": {"app": "web"}}})
    cluster.create(bare_objects.pod("stranger"))

    text = cluster.kruise("dump -l team=shop -o json").stdout

    assert names(json.loads(text), "Pod") == names(own, "Pod") | {"backup", "stray"}
    for kind in ("PersistentVolumeClaim", "ControllerRevision"):
        assert names(json.loads(text), kind) == names(own, kind)
    assert "web-api" not in text


def test_what_could_not_be_read_is_recorded_and_warned_of(cluster):
    cluster.create(cloneset(replicas=1))
    cluster.kruise("reconcile web --until-settled")
    rule = {"apiGroups": ["", "apps.kruise.io"], "resources": ["pods", "clonesets"], "verbs": ["get", "list"]}

    result = cluster.kruise("dump web -o json", kubeconfig=cluster.user([rule], namespaced=True))

    header = json.loads(json.loads(result.stdout)["metadata"]["annotations"][HEADER_ANNOTATION])
    assert {"controllerrevisions.apps", "nodes"} <= header["unknown"].keys() - set(header["read"])
    assert "pods" in header["read"]
    assert "the dump lacks controllerrevisions.apps" in result.stderr


def test_an_unknown_name_writes_nothing(cluster):
    result = cluster.kruise("dump web", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert 'cloneset "web" not found' in result.stderr
