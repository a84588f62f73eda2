"""The root command, and the one place where a failure becomes a line on stderr."""

import errno
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from kubectl_kruise import __version__
from kubectl_kruise.cli.output import note
from kubectl_kruise.cli.parsing import KruiseGroup
from kubectl_kruise.cli.session import session_of
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import counted

PROGRAM = "kubectl kruise"
_EVERYDAY = "kubectl_kruise.cli.everyday"
_HANDED_ON = (
    *("apply", "patch", "replace", "diff", "wait", "kustomize", "config"),
    *("plugin", "version", "api-resources", "api-versions", "options"),
)

# A command's module is imported only when it runs. One with no summary is left out of --help.
_SECTIONS = {
    "Understand": {
        "status": ("kubectl_kruise.cli.status:command", "Show how workloads are doing, and why one is stuck."),
        "explain": ("kubectl_kruise.cli.explain:command", "Explain a finding's code, or list the codes."),
        "plan": ("kubectl_kruise.cli.plan.command:command", "Forecast what applying a manifest would do."),
        "preflight": ("kubectl_kruise.cli.preflight.command:command", "Check a drain, an upgrade or an uninstall."),
        "history": ("kubectl_kruise.cli.history.command:command", "List, show, compare and truncate revisions."),
        "timeline": ("kubectl_kruise.cli.timeline:command", "Tell what happened, and where a volume went."),
        "dump": ("kubectl_kruise.cli.dump:command", "Save what status reads, to look at elsewhere."),
    },
    "Take control": {
        "reconcile": ("kubectl_kruise.cli.reconcile:command", "Act as the controller, from this machine."),
        "release": ("kubectl_kruise.cli.release:command", "Start, promote or abort a release in batches."),
        "rescue": ("kubectl_kruise.cli.rescue:command", "Let pods be written while kruise-manager is down."),
    },
    "Everyday": {
        "rollout": (f"{_EVERYDAY}.rollout:command", "Follow, pause, restart, approve or undo a rollout."),
        "set": (f"{_EVERYDAY}.set:command", "Set images, variables, resources or the service account."),
        "scale": (f"{_EVERYDAY}.handed_on:scale", "Set the number of replicas."),
        "scaledown": (f"{_EVERYDAY}.scaledown:command", "Remove particular pods from a CloneSet."),
        "migrate": (f"{_EVERYDAY}.migrate:command", "Move from a Deployment to a CloneSet."),
        "get": (f"{_EVERYDAY}.get:command", "List Kruise objects."),
        "describe": (f"{_EVERYDAY}.describe:command", "Show a Rollout and the pods of its batch."),
        "create": (f"{_EVERYDAY}.create:command", "Create a job, or a request to restart containers."),
        "expose": (f"{_EVERYDAY}.expose:command", "Create a Service for a workload."),
        "exec": (f"{_EVERYDAY}.exec:command", "Run a command in a pod of a workload, or in a sidecar."),
        **{name: (f"{_EVERYDAY}.handed_on:{name.replace('-', '_')}", "") for name in _HANDED_ON},
    },
    "Set up and try out": {
        "install-crds": ("kubectl_kruise.cli.install_crds:command", "Install the CRDs in a cluster that has none."),
        "sandbox": ("kubectl_kruise.cli.sandbox:command", "Start or stop a throwaway local control plane."),
        "demo": ("kubectl_kruise.cli.demo:command", "Take a guided tour in a sandbox."),
        "completion": ("kubectl_kruise.cli.completion.command:command", "Print a shell completion script."),
        "__complete": ("kubectl_kruise.cli.completion.command:complete", ""),
    },
}
COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}


class _Root(KruiseGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, (_, text) in commands.items() if text])
        with formatter.section("Handed to kubectl"):
            formatter.write_text(", ".join(_HANDED_ON[:8]) + ",")
            formatter.write_text(", ".join(_HANDED_ON[8:]))


@click.group(
    PROGRAM,
    cls=_Root,
    examples="""
        kubectl kruise status web
        kubectl kruise plan -f web.yaml
        kubectl kruise set image cloneset/web app=shop:2
    """,
)
@click.version_option(__version__, message="kubectl-kruise %(version)s")
def root() -> None:
    """Explain, forecast and reconcile OpenKruise workloads from your own machine."""


def run(args: Sequence[str], command: click.Command = root) -> int:
    """Runs one command line and returns its exit status."""
    try:
        return _invoke(command, list(args))
    except UserError as error:
        return _fail(str(error))
    except click.ClickException as error:
        return _fail(_describe(error))
    except click.Abort as abort:
        if isinstance(abort.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        return _fail("cancelled")
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError from error
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
            return _fail(f"cannot finish writing: {error.strerror}")
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))


def _invoke(command: click.Command, args: list[str]) -> int:
    try:
        with command.make_context(PROGRAM, args) as ctx:
            command.invoke(ctx)
            session = session_of(ctx)
            if session.warnings and session.is_on("--warnings-as-errors"):
                raise UserError(f"{counted(len(session.warnings), 'warning')} received")
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as bare:
        click.echo(bare.format_message())
    finally:
        # Here a closed pipe or a full disk can still decide the exit status.
        sys.stdout.flush()
    return 0


def _describe(error: click.ClickException) -> str:
    message = " ".join(error.format_message().split()).removesuffix(".")
    if not isinstance(error, click.UsageError):
        return message
    # click capitalises its sentences, and kubectl does not.
    if message[1:2].islower():
        message = message[0].lower() + message[1:]
    return f"{message}; see '{error.ctx.command_path if error.ctx else PROGRAM} --help'"


def _fail(message: str) -> int:
    # If stderr fails too, the exit status still tells.
    with suppress(OSError):
        note(f"error: {message}")
    return 1
