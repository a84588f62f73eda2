"""`create`. The manifest is made here, and kubectl creates it, so that all of its flags work."""

import json
from collections.abc import Sequence

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine, EverydayGroup, Lenient
from kubectl_kruise.cli.everyday.options import dry_run_option, file_options, options, output_options, shared
from kubectl_kruise.cli.everyday.runner import Run
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits import manifests
from kubectl_kruise.kinds.advancedcronjob.edits import job_of_cron
from kubectl_kruise.kinds.containerrecreaterequest.edits import recreate_request
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json, Resource

_OWN_FLAGS = ("--image", "--from", "--pod", "--containers", "--unreadyGracePeriodSeconds", "--minStartedSeconds")
_CRON_JOBS = KINDS.resource("acj")
_EXAMPLES = """
    kubectl kruise create ContainerRecreateRequest restart-app --pod web-7xk2p --containers app
    kubectl kruise create broadcastJob prune --from acj/nightly-prune
    kubectl kruise create -f web.yaml
"""
_creation_options = options(
    output_options,
    dry_run_option,
    shared("--save-config", is_flag=True, help="Record the manifest for a later 'kubectl apply'."),
    shared("--validate", is_flag=False, flag_value="strict", metavar="strict|warn|ignore", help="As in kubectl."),
    shared("--field-manager", metavar="NAME", help="As in kubectl."),
)
_job_options = options(
    click.argument("name"),
    click.argument("program", nargs=-1, metavar="[-- COMMAND...]"),
    shared("--image", help="The image to run."),
    shared("--from", metavar="acj/NAME", help="Take the template from an AdvancedCronJob."),
    _creation_options,
)


@click.group("create", cls=EverydayGroup, default_command="other", examples=_EXAMPLES)
def command() -> None:
    """Create a job, or a request to restart containers. kubectl creates anything else, as with -f."""


@command.command(cls=Lenient, hidden=True, examples=_EXAMPLES)
@file_options
def other(line: CommandLine) -> None:
    """Whatever `kubectl create` takes."""
    kubectl.become(["create", *line.typed])


def _submit(line: CommandLine, manifest: Json) -> None:
    args = ["create", "--filename=-", *line.session.kubectl_flags(), *line.written_flags(_OWN_FLAGS)]
    raise click.exceptions.Exit(kubectl.call(args, json.dumps(manifest).encode()))


@command.command(
    "ContainerRecreateRequest",
    examples="kubectl kruise create ContainerRecreateRequest restart-app --pod web-7xk2p --containers app",
)
@click.argument("name")
@click.option("-p", "--pod", required=True, metavar="NAME", help="The pod.")
@click.option("--containers", multiple=True, metavar="A,B", help="The containers to restart. Default: all.")
@click.option(
    "-u",
    "--unreadyGracePeriodSeconds",
    "unready_grace",
    type=click.IntRange(min=0),
    default=3,
    help="How long the pod is not ready before they stop.",
)
@click.option(
    "-m",
    "--minStartedSeconds",
    "min_started",
    type=click.IntRange(min=0),
    default=3,
    help="How long one must run to count as started.",
)
@_creation_options
def restart_containers(line: CommandLine, name: str, pod: str, containers: Sequence[str], **strategy: int) -> None:
    """Ask kruise-daemon to restart containers of a pod."""
    with Run(line) as run:
        names = [each for value in containers for each in value.split(",")]
        resource, found = _stored(run, "crr"), run.get(Pod, pod)
        _submit(line, recreate_request(resource, name, found, names, **strategy))


@command.command(
    "broadcastJob",
    examples="""
        kubectl kruise create broadcastJob hello --image busybox -- echo hello
        kubectl kruise create broadcastJob prune --from acj/nightly-prune
    """,
)
@_job_options
def broadcast_job(line: CommandLine, name: str, program: Sequence[str]) -> None:
    """Run a pod once on every node."""
    with Run(line) as run:
        _submit(line, _job(run, _stored(run, "bcj"), name, program))


@command.command(examples="kubectl kruise create job report --from acj/nightly-report")
@_job_options
def job(line: CommandLine, name: str, program: Sequence[str]) -> None:
    """Create a Job, from an image, a CronJob or an AdvancedCronJob."""
    if not KINDS.written(line.value("--from").partition("/")[0], [_CRON_JOBS]):
        line.hand_over()
    with Run(line) as run:
        _submit(line, _job(run, manifests.JOBS, name, program))


def _stored(run: Run, kind: str) -> Resource:
    return run.reader.resource(KINDS[KINDS.resource(kind)].view)


def _job(run: Run, resource: Resource, name: str, program: Sequence[str]) -> Json:
    image, source = run.line.value("--image"), run.line.value("--from")
    if bool(image) == bool(source):
        raise UserError("either --image or --from must be specified")
    if image:
        return manifests.job_of_image(resource, name, image, program)
    spelling, _, cron = source.partition("/")
    if program:
        raise UserError("cannot specify --from and command")
    if not (cron and KINDS.written(spelling, [_CRON_JOBS])):
        raise UserError("--from must name an AdvancedCronJob", remedy="write acj/NAME")
    return job_of_cron(resource, name, run.get(KINDS[_CRON_JOBS].view, cron))
