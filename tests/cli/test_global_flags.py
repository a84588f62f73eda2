import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import click
import pytest

from kubectl_kruise import __version__
from kubectl_kruise.cli.main import run
from kubectl_kruise.cli.options import DURATION
from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.cli.session import pass_session
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kube.connection import ConnectionFlags

SEEN = {}


@click.group(cls=KruiseGroup)
def tree():
    pass


@tree.group(default_command="list")
def history():
    """Revisions."""


@history.command("list", examples="kubectl kruise history web")
@click.argument("names", nargs=-1)
@click.option("-l", "--selector")
@click.option("-A", "--all-namespaces", is_flag=True)
@click.option("-w", "--watch/--no-watch", default=True)
@click.option("--dry-run", is_flag=False, flag_value="client", default="none")
@click.option("--timeout", type=DURATION, default="5m")
@pass_session
def list_revisions(session, **options):
    SEEN.update(options, command="list", flags=session.flags, words=session.kubectl_flags())


@history.command()
@click.option("--user")
@click.option("--keep", type=int)
@pass_session
def truncate(session, **options):
    SEEN.update(options, command="truncate", flags=session.flags)


@tree.command(context_settings={"ignore_unknown_options": True})
@click.argument("rest", nargs=-1)
@pass_session
def forward(session, rest):
    SEEN.update(rest=rest, words=session.kubectl_flags())


@tree.command()
def fail():
    raise UserError("pod \x1b[2Jx\nis odd", remedy="look")


def parsed(line):
    SEEN.clear()
    assert run(shlex.split(line), tree) == 0
    # Each test has a cache folder of its own.
    return SEEN | ({"flags": replace(SEEN["flags"], cache_dir="")} if "flags" in SEEN else {})


@pytest.mark.parametrize(
    "line",
    [
        "-n shop history list web",
        "history -nshop list web",
        "history list -n=shop web",
        "history list web --namespace shop",
        "history --namespace=shop web",
        "-n other history web -Anshop",
        "history -An shop web",
        "--cache-dir history -v 6 history -n list -n shop web",
    ],
)
def test_a_global_flag_works_anywhere_and_in_every_form(line):
    seen = parsed(line)
    assert (seen["command"], seen["names"], seen["flags"]) == ("list", ("web",), ConnectionFlags(namespace="shop"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("history", {"command": "list", "names": (), "watch": True, "dry_run": "none", "timeout": 300}),
        ("history --watch=false web", {"watch": False, "names": ("web",)}),
        ("history -w=0", {"watch": False}),
        ("history --no-watch -w", {"watch": True}),
        ("history --no-watch", {"watch": False}),
        ("history --watch false", {"watch": True, "names": ("false",)}),
        ("history -A --all-namespaces=false", {"all_namespaces": False}),
        ("history --dry-run web", {"dry_run": "client", "names": ("web",)}),
        ("history --dry-run=server web", {"dry_run": "server", "names": ("web",)}),
        ("history -l=a=b --timeout 1m30s", {"selector": "a=b", "timeout": 90}),
        ("history -l truncate", {"command": "list", "selector": "truncate"}),
        ("history -l --context=x", {"selector": "--context=x", "flags": ConnectionFlags()}),
        ("history list -l -n web", {"selector": "-n", "names": ("web",), "flags": ConnectionFlags()}),
        ("history -- -n truncate", {"names": ("-n", "truncate"), "flags": ConnectionFlags()}),
        ("--keep 3 history truncate", {"command": "truncate", "keep": 3}),
        ("history truncate --user ann", {"user": "ann", "flags": ConnectionFlags()}),
        ("forward -o yaml -n x --all a", {"rest": ("-o", "yaml", "--all", "a"), "words": ["--namespace=x"]}),
    ],
)
def test_a_line_is_read_as_kubectl_reads_it(line, expected):
    seen = parsed(line)
    assert {key: seen[key] for key in expected} == expected


def test_the_flags_reach_the_connection_and_can_be_handed_on():
    seen = parsed("--as ann history --as-group a --as-group=b -s host --insecure-skip-tls-verify --request-timeout 2")
    flags = ConnectionFlags(
        as_user="ann", as_groups=("a", "b"), server="host", insecure_skip_tls_verify=True, request_timeout=2
    )
    assert seen["flags"] == flags
    assert parsed(shlex.join(["history", *seen["words"]]))["flags"] == flags


def test_every_global_flag_of_the_real_kubectl_is_accepted(cluster):
    listed = cluster.kubectl("options")
    lines = [line.split()[-1] for line in (listed.stdout + listed.stderr).splitlines() if line.startswith("    -")]
    words = [f"{line.partition('=')[0]}=0" for line in lines]
    assert len(words) > 20
    assert len(parsed(shlex.join(["history", *words]))["words"]) == len(words)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("histroy", 'unknown command "histroy" (did you mean "history"?)'),
        ("history --names x", "--names"),
        ("history --tokn=s3cr3t", "--tokn"),
        ("history list -n", "--namespace needs a value"),
        ("history --watch=maybe", "--watch takes true or false, not 'maybe'; see 'kubectl kruise history list --help'"),
        ("history --request-timeout=soon", "--request-timeout: 'soon' is not a duration"),
        ("history --timeout=²", "is not a duration"),
        ("fail", r"pod \x1b[2Jx\nis odd; look"),
    ],
)
def test_a_mistake_gets_one_line_and_status_1(line, message, capsys):
    assert run(shlex.split(line), tree) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), err[:7]) == ("", 1, "error: ")
    assert message in err
    assert "s3cr3t" not in err


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", "Usage: kubectl kruise [OPTIONS] COMMAND"),
        ("history -n x --help", "Revisions."),
        ("-h history list", "Examples:\n  kubectl kruise history web\n"),
        ("history web -h", "Usage: kubectl kruise history list [OPTIONS]"),
    ],
)
def test_help_is_for_the_command_named_and_leaves_out_the_global_flags(line, expected, capsys):
    parsed(line)
    out = capsys.readouterr().out
    assert expected in out
    assert "--tls-server-name" not in out


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"kubectl-kruise {__version__}\n"


def test_root_help_imports_no_command_and_nothing_heavy():
    script = "import sys; from kubectl_kruise.cli.main import run; run(['--help']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert not {"kubernetes", "urllib3", "yaml", "tabulate", "orjson", "kubectl_kruise.cli.status"} & set(modules)


def start(body, *args, **options):
    """The real process, with one more command whose body is `body`."""
    script = f"""
import click, sys, time
from kubectl_kruise.__main__ import main
from kubectl_kruise.cli.main import COMMANDS
from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.cli.session import pass_session
@click.command(cls=KruiseCommand)
@pass_session
def probe(session):
    {body}
COMMANDS["probe"] = ("__main__:probe", "")
main()
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([sys.executable, "-c", script, "probe", *args], **options)


def outcome(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


@pytest.mark.parametrize("body", ["print('x')", "click.echo('x' * 500_000)", "print('x'); sys.exit(2)"])
@pytest.mark.slow
def test_a_closed_pipe_ends_the_process_quietly(body):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(body, stdout=writer)
    os.close(writer)
    assert outcome(process) == (141, None, "")


@pytest.mark.slow
def test_a_terminal_without_unicode_gets_escapes():
    process = start("print('a \\u2192 b')", env={**os.environ, "PYTHONIOENCODING": "latin-1"})
    assert outcome(process) == (0, "a \\u2192 b\n", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_process_quietly_and_leaves_no_key_behind(cluster, tmp_path, number):
    body = "session.client.server_version(); print('ready', flush=True); time.sleep(120)"
    process = start(body, f"--kubeconfig={cluster.user([])}", env={**os.environ, "TMPDIR": str(tmp_path)})
    assert process.stdout.readline() == "ready\n"
    assert list(tmp_path.iterdir()) == []
    process.send_signal(number)
    assert outcome(process) == (128 + number, "", "")


@pytest.mark.slow
def test_no_configuration_is_an_error_rather_than_a_guess():
    status, out, err = outcome(start("session.client"))
    assert (status, out) == (1, "")
    assert err.startswith("error: no cluster is configured")


@pytest.mark.slow
def test_a_cluster_that_is_down_gets_one_line():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{closed.getsockname()[1]}"
        status, _, err = outcome(start("session.client.server_version()", "-s", server))
    assert (status, err.count("\n")) == (1, 1)
    assert err.startswith(f"error: cannot reach the API server at {server}: connection refused; check")


@pytest.mark.parametrize(("flags", "expected"), [([], 0), (["--warnings-as-errors"], 1)])
def test_a_warning_from_the_server_is_shown_once(cluster, flags, expected):
    path, body = f"/api/v1/namespaces/{cluster.namespace}/configmaps", {"metadata": {"generateName": "a"}, "typo": 1}
    status, _, err = outcome(
        start(f"[session.client.request('POST', {path!r}, body={json.dumps(body)}) for _ in 'ab']", *flags)
    )
    assert (status, err.count('Warning: unknown field "typo"\n')) == (expected, 1)
