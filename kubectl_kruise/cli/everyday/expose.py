"""`expose`."""

from collections.abc import Sequence

import click

from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import dry_run_option, file_options, hidden, output_options, shared
from kubectl_kruise.cli.everyday.runner import Run, is_workload
from kubectl_kruise.cli.everyday.targets import Targets, resolve
from kubectl_kruise.edits.manifests import as_replica_set

_RARE_FLAGS = (
    *("--cluster-ip", "--external-ip", "--load-balancer-ip", "--session-affinity"),
    *("--overrides", "--override-type", "--field-manager", "--generator", "--container-port"),
)


@click.command("expose", cls=Everyday, examples="kubectl kruise expose cloneset/web --port 80 --target-port 8080")
@click.argument("targets", nargs=-1, metavar="TARGET...")
@shared("--port", help="The port to serve on. Default: those of the containers.")
@shared("--target-port", help="The container's port, by name or number.")
@shared("--protocol", metavar="TCP|UDP|SCTP", help="Default: TCP.")
@shared("--type", metavar="ClusterIP|NodePort|LoadBalancer", help="Default: ClusterIP.")
@shared("--name", help="The Service's name. Default: the workload's.")
@shared("--selector", help="The Service's selector. Default: the workload's.")
@shared("-l", "--labels", help="The Service's labels. Default: the workload's.")
@hidden(*_RARE_FLAGS)
@hidden("--save-config", "--record", is_flag=True)
@file_options
@output_options
@dry_run_option
def command(line: CommandLine, targets: Sequence[str]) -> None:
    """Create a Service for a workload. The other flags of `kubectl expose` work too."""
    # Here --selector chooses the Service's pods, not the targets.
    with Run(line.without("--selector")) as run:
        found = resolve(run.line, targets)
        stand_ins = [as_replica_set(item) for item in run.each(found, is_workload, "exposing")]
        more = [f"--selector={value}" for value in line.values("--selector")]
        more += [f"--target-port={value}" for value in line.values("--container-port")]
        for others in (Targets(other_manifests=stand_ins), found):
            run.leave_to_kubectl(others, more, without=["--generator", "--container-port"])
