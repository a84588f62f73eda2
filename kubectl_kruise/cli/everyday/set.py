"""`set image|env|resources|serviceaccount`."""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import click

from kubectl_kruise.cli.everyday.line import CommandLine, EverydayGroup, kubectls_own
from kubectl_kruise.cli.everyday.options import record_option, set_options, shared
from kubectl_kruise.cli.everyday.runner import Run, has_containers, has_template, known_resource
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.names import is_dns_subdomain
from kubectl_kruise.edits import containers as edits
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.resources import Json

_containers_option = click.option("-c", "--containers", default="*", help="The containers to change; * is a wildcard.")


@click.group("set", cls=EverydayGroup, examples="kubectl kruise set image cloneset/web app=shop:2")
def command() -> None:
    """Change one thing in a workload's pod template."""


command.add_command(kubectls_own("selector", "Set the selector of a Service.", "set selector svc/web app=web"))
command.add_command(kubectls_own("subject", "Add subjects to a binding.", "set subject rolebinding/dev --user=ada"))


def _split(operands: Sequence[str], what: str) -> tuple[list[str], list[str]]:
    """The targets, and the changes that follow them."""

    def is_target(word: str) -> bool:
        return "=" not in word and not word.endswith("-")

    words = list(takewhile(is_target, operands))
    changes = list(operands[len(words) :])
    if any(map(is_target, changes)):
        raise UserError(f"all resources must be specified before {what} changes", remedy="quote a value with spaces")
    return words, changes


@command.command(
    examples="""
        kubectl kruise set image cloneset/web app=shop:2 proxy=envoy:1.31
        kubectl kruise set image asts -l tier=db '*=postgres:17' --dry-run=server
        kubectl kruise set image -f web.yaml app=shop:2 --local -o yaml
    """
)
@click.argument("operands", nargs=-1, metavar="TARGET... CONTAINER=IMAGE...")
@set_options
@record_option
def image(line: CommandLine, operands: Sequence[str]) -> None:
    """Set the image of containers and init containers. Nothing is printed if nothing changes."""
    words, pairs = _split(operands, "image")
    images = edits.parse_images(pairs)

    def edit(item: Json) -> tuple[Json, list[UserError]]:
        resource = known_resource(item)
        return edits.with_images(item, images, "" if KINDS.has_template(resource) else KINDS[resource].edits.pod_spec)

    with Run(line) as run:
        targets = run.template_targets(words)
        for item in run.each(targets, has_containers, "setting an image"):
            with run.attempt(item):
                run.warn_of_owners(item)
                edited, complaints = edit(item)
                for complaint in complaints:
                    run.fail(complaint)
                if edited != item:
                    changed = run.change(item, lambda live: edit(live)[0])
                    run.printer.show(changed, "image updated")
        run.leave_to_kubectl(targets, pairs)


@command.command(
    examples="""
        kubectl kruise set env cloneset/web LOG_LEVEL=debug OLD_FLAG-
        kubectl kruise set env asts/db -c postgres --from secret/db --prefix DB_
        kubectl kruise set env cloneset --all --list
    """
)
@click.argument("operands", nargs=-1, metavar="TARGET... [KEY=VALUE | KEY-]...")
@_containers_option
@shared("-e", "--env", multiple=True, metavar="KEY=VALUE", help="A variable to set; - reads them from standard input.")
@shared("--from", metavar="configmap/NAME", help="Refer to each key of a ConfigMap, or of secret/NAME.")
@shared("--keys", multiple=True, metavar="A,B", help="Only these keys of --from.")
@shared("--prefix", help="Put this before each name.")
@shared("--list", is_flag=True, help="Print the variables, and write nothing.")
@shared("--resolve", is_flag=True, help="With --list, look up what references point to, secrets included.")
@click.option("--overwrite", is_flag=True, default=True, help="With =false, refuse to change an existing value.")
@set_options
def env(line: CommandLine, operands: Sequence[str], containers: str, overwrite: bool) -> None:
    """Set, remove or list environment variables."""
    from kubectl_kruise.cli.everyday.variables import imported, listing

    words, changes = _split(operands, "environment")
    if line.is_on("--list") and line.value("--output"):
        raise UserError("--list and --output may not be specified together")
    with Run(line) as run:
        targets = run.template_targets(words)
        if not targets.own:
            return run.leave_to_kubectl(targets, changes)
        changes = [each for word in (*line.values("--env"), *changes) for each in _expanded(word)]
        given, removed = edits.parse_variables(changes)
        variables = [each | {"name": line.value("--prefix") + each["name"]} for each in (*given, *imported(run))]

        def edit(item: Json) -> Json:
            return edits.with_variables(item, containers, variables, removed, overwrite=overwrite)

        if line.is_on("--list"):
            for item in run.each(targets, has_template, "listing variables"):
                with run.attempt(item):
                    click.echo("\n".join(listing(run, edit(item), containers)))
        elif variables or removed:
            run.edit(targets, has_template, "setting variables", edit, "env updated")
        else:
            raise UserError("at least one environment variable must be provided", remedy="add KEY=VALUE, or --list")
        return run.leave_to_kubectl(targets, [f"--env={each}" for each in changes], without=["--env"])


def _expanded(word: str) -> list[str]:
    if word != "-":
        return [word]
    try:
        lines = sys.stdin.buffer.read().decode("utf-8-sig").split("\n") if sys.stdin else []
    except UnicodeDecodeError:
        raise UserError("standard input is not UTF-8 text", remedy="give one KEY=VALUE a line") from None
    stripped = (text.lstrip().removesuffix("\r") for text in lines)
    return [text for text in stripped if text and not text.startswith("#")]


@command.command(
    examples="kubectl kruise set resources cloneset/web -c app --limits cpu=1,memory=1Gi --requests cpu=200m"
)
@click.argument("targets", nargs=-1, metavar="TARGET...")
@_containers_option
@click.option("--limits", default="", metavar="cpu=1,memory=1Gi", help="Limits to set. Others stay.")
@click.option("--requests", default="", metavar="cpu=200m", help="Requests to set. Others stay.")
@set_options
@record_option
def resources(line: CommandLine, targets: Sequence[str], containers: str, limits: str, requests: str) -> None:
    """Set resource requests and limits."""
    amounts = {key: edits.parse_amounts(f"--{key}", text) for key, text in (("limits", limits), ("requests", requests))}
    if not (limits or requests):
        raise UserError("you must specify an update to requests or limits", remedy="add --requests or --limits")
    with Run(line) as run:
        found = run.template_targets(targets)
        edit = partial(edits.with_resources, pattern=containers, amounts=amounts)
        run.edit(found, has_template, "setting resources", edit, "resource requirements updated")
        run.leave_to_kubectl(found)


@command.command(examples="kubectl kruise set serviceaccount cloneset/web shop")
@click.argument("operands", nargs=-1, metavar="TARGET... ACCOUNT")
@set_options
@record_option
def serviceaccount(line: CommandLine, operands: Sequence[str]) -> None:
    """Set the service account that pods run as. Short form: `sa`."""
    *words, account = operands or [""]
    if not is_dns_subdomain(account):
        raise UserError("serviceaccount is required", remedy="end the line with the name of a service account")
    with Run(line) as run:
        targets = run.template_targets(words)
        edit = partial(edits.with_service_account, name=account)
        run.edit(targets, has_template, "setting a service account", edit, "serviceaccount updated")
        run.leave_to_kubectl(targets, [account])


command.add_command(serviceaccount, "sa")
