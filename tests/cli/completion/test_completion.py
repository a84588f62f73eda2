import os
import shutil
import subprocess
import sys
from pathlib import Path

import click
import psutil
import pytest
import yaml

from kubectl_kruise.cli.completion.command import complete
from kubectl_kruise.cli.main import COMMANDS, run
from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.model.resources import CLONESETS
from tests.support import bare_objects, plugin
from tests.support.waiting import eventually

CHECKOUT = Path(__file__).resolve().parents[3]
PATH = os.pathsep.join([str(CHECKOUT / "plugin"), os.environ["PATH"]])
# A loaded machine may need longer than a key press is allowed.
PATIENT = "--request-timeout=120s"


@click.group(cls=KruiseGroup)
def program():
    """Commands that completion has never heard of."""


program.add_command(complete)


@program.group(default_command="list")
def past():
    """Look back."""


@past.command("list")
@click.argument("target", nargs=-1)
@click.option("-o", "--output", type=click.Choice(["json", "wide"]), help="The format.")
@click.option("--dry-run", is_flag=False, flag_value="client", metavar="client|server")
@click.option("-w", "--watch", is_flag=True)
@click.option("--secret", hidden=True)
@click.option("-f", "--filename")
@click.option("--into", type=click.Path(file_okay=False))
def listing(**_):
    """List them."""


@past.command()
@click.argument("targets", nargs=-1)
@click.option("-c", "--container")
@click.option("--pods")
def cut(**_):
    """Cut them."""


@program.command()
@click.argument("operands", nargs=-1, metavar="TARGET C=IMAGE...")
def image(**_):
    """Change images."""


def names(output):
    return " ".join(line.partition("\t")[0] for line in output.splitlines())


@pytest.fixture
def completed(capfd):
    def completed(line, command=program):
        assert run(["__complete", *line.split(" ")], command) == 0
        output = capfd.readouterr()
        assert output.err == ""
        return names(output.out)

    return completed


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", "image past :4"),
        ("-n past ", "image past :4"),
        ("past cu", "cut :4"),
        ("past -o json li", "list :4"),
        ("past --ou", "--output :4"),
        ("past list --kubec", "--kubeconfig :4"),
        ("past list --sec", ":4"),
        ("past list -o ", "json wide :4"),
        ("past list -wo j", "json :4"),
        ("past web --output=w", "wide :4"),
        ("past --dry-run=", "client server :4"),
        ("past --watch=f", "false :4"),
        ("past -f ", ":0"),
        ("past --into ", ":16"),
        ("--kubeconfig ", ":0"),
        ("past cut -- ", ":0"),
        ("past list clones", "cloneset/ :6"),
        ("past list cloneset/", ":4"),
        ("past list nonsense/", ":4"),
        ("-n ", ":4"),
        ("--kubeconfig /no/such/file --context ", ":4"),
        ("--request-timeout=soon --help pa", "past :4"),
        ("unknown ", ":4"),
    ],
)
def test_candidates_come_from_the_commands_and_need_no_cluster(completed, line, expected):
    assert completed(line) == expected


def test_contexts_come_from_the_named_kubeconfig_without_any_that_a_shell_would_expand(completed, tmp_path):
    contexts = [{"name": name, "context": {}} for name in ("arn:aws:eks/shop", "$(date)", "a\nb")]
    (tmp_path / "config").write_text(yaml.safe_dump({"contexts": contexts}))
    assert completed(f"--kubeconfig {tmp_path}/config --context ") == "arn:aws:eks/shop :4"


def test_command_names_are_described_and_import_nothing_heavy():
    script = "import sys; from kubectl_kruise.cli.main import run; run(['__complete', '']); print(*sys.modules)"
    *lines, modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert lines == [*(f"{name}\t{summary}" for name, (_, summary) in COMMANDS.items() if summary), ":4"]
    assert not {"kubernetes", "yaml", "urllib3", "kubectl_kruise.planner", "kubectl_kruise.kube"} & set(modules.split())


def test_live_names_follow_the_line(cluster, completed):
    other = cluster.add_namespace()
    for name, namespace in (("web", cluster.namespace), ("worker", cluster.namespace), ("wiki", other)):
        workload = bare_objects.workload(CLONESETS, name)
        workload["metadata"]["namespace"] = namespace
        workload["spec"]["template"]["spec"]["containers"].append({"name": f"{name}-proxy", "image": "proxy:1"})
        cluster.create(workload)
    for name, app in (("web-a", "web"), ("web-b", "web"), ("stray", "none")):
        cluster.create({**bare_objects.pod(name), "metadata": {"name": name, "labels": {"app": app}}})
    expected = {
        "past list w": "web worker :4",
        f"past -n {other} w": "wiki :4",
        "past list clone/we": "clone/web :4",
        "past list cloneset ": "web worker :4",
        "past list web ": ":4",
        "past cut cloneset/web cloneset/": "cloneset/worker :4",
        "past cut web -c ": "app web-proxy :4",
        "past cut pod/stray -c ": "app :4",
        "past cut cloneset web --pods=web-a,": "web-a,web-b :4",
        "past cut --pods s": "stray :4",
        "image cloneset/wo": "cloneset/worker :4",
        "image cloneset/worker ": "app= worker-proxy= :6",
        f"-n {cluster.namespace}-": f"{other} :4",
        "--context absent past list w": ":4",
        f"--kubeconfig {os.devnull} past list w": ":4",
    }
    assert {line: completed(f"{PATIENT} {line}") for line in expected} == expected


def test_a_credential_plugin_can_neither_prompt_nor_linger(cluster):
    record = cluster.directory / "pid"
    script = f"echo Password: >&2; echo $$ > {record}.new; mv {record}.new {record}; exec sleep 600"
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    login = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "sh", "args": ["-c", script]}
    config["users"][0]["user"] = {"exec": login}
    (cluster.directory / "config").write_text(yaml.safe_dump(config))

    def gives_up_after_asking():
        result = cluster.kruise(["__complete", "-n", ""], kubeconfig=cluster.directory / "config")
        assert (result.stdout, result.stderr) == (":4\n", "")
        return record.exists()

    def is_gone():
        try:
            return psutil.Process(int(record.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(gives_up_after_asking, plugin.TIMEOUT)
    eventually(is_gone, 60)


def test_kubectl_completes_the_plugin_through_the_completion_executable(cluster):
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), str(cluster.sandbox.bin), PATH])}
    assert names(cluster.kubectl(["__complete", "kruise", "sandbox", "u"], env=env).stdout) == "up :4"


SHELL_PROBES = {
    "bash": """source <(kubectl-kruise completion bash); COMP_LINE=$LINE COMP_POINT=${#LINE}
        _kubectl_kruise kubectl-kruise "${LINE##*[ =:]}" 2>/dev/null; echo "${COMPREPLY[@]}" """,
    "zsh": """compdef() { :; }; compset() { :; }; _describe() { print -r -- ${(P)2%%:*}; }
        source <(kubectl-kruise completion zsh); words=(${=LINE}); CURRENT=$#words PREFIX=$words[-1] _kubectl-kruise""",
    "fish": "kubectl-kruise completion fish | source; complete -C $LINE | string replace -r '^(--.*=)?' ''",
}


@pytest.mark.parametrize("shell", SHELL_PROBES)
@pytest.mark.parametrize(("line", "expected"), [("sandbox u", "up"), ("sandbox up --controller=j", "job")])
@pytest.mark.slow
def test_each_shell_script_offers_the_candidates(shell, line, expected, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "HOME": str(tmp_path), "LINE": f"kubectl-kruise {line}"}
    assert names(subprocess.check_output([shell, "-c", SHELL_PROBES[shell]], env=env, text=True)) == expected
