"""`rollout undo`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.everyday import kubectl
from kubectl_kruise.cli.everyday.line import CommandLine, Everyday
from kubectl_kruise.cli.everyday.options import edit_options
from kubectl_kruise.cli.everyday.runner import Run, has_template
from kubectl_kruise.cli.output import warn
from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.common.patches import merge_diff, patched
from kubectl_kruise.edits import rollback
from kubectl_kruise.kinds.deployment.edits import is_beyond_kubectl, replica_set_to_restore, restored_from
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.edits import stepped_back, workload_stub
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.resources import (
    DEPLOYMENTS,
    REPLICASETS,
    ROLLOUTS,
    SIDECARSETS,
    Json,
    qualified_name,
)

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.kind import Kind


@click.command(
    "undo",
    cls=Everyday,
    examples="""
        kubectl kruise rollout undo cloneset/web
        kubectl kruise rollout undo asts/db --to-revision 3 --dry-run=server
        kubectl kruise rollout undo rollout/web --fast
    """,
)
@click.argument("targets", nargs=-1, metavar="TARGET...")
@click.option(
    "--to-revision", type=click.IntRange(min=0), default=0, metavar="N", help="Default: the one before the newest."
)
@click.option("--fast", is_flag=True, help="Send a Rollout back to an earlier step that has no traffic.")
@edit_options
def command(line: CommandLine, targets: Sequence[str], to_revision: int, fast: bool) -> None:
    """Go back to an earlier pod template, or a SidecarSet's earlier sidecars. A Rollout stands for its workload."""
    # Beside a Rollout, a native workload may be named twice, which only `_undo` would notice.
    has_rollout = bool(line.value("--filename") or line.value("--kustomize")) or any(
        KINDS.written(spelling, [ROLLOUTS]) for word in targets for spelling in word.partition("/")[0].split(",")
    )

    def is_ours(native: Json) -> bool:
        return has_rollout or is_beyond_kubectl(native)

    with Run(line) as run:
        found = run.template_targets(targets, bare_type=True, is_ours=is_ours)
        if fast:
            for item in run.each(found, lambda kind: kind.view is KruiseRollout, "fast rollback"):
                with run.attempt(item):
                    run.printer.show(run.change(item, stepped_back, "status"), "rolled back")
            return run.refuse_others(found, "fast rollback is not supported")
        done: set[str] = set()
        for item in run.each(found, _can_undo, "rolling back"):
            with run.attempt(item):
                if KINDS.resource_of(item) == SIDECARSETS:
                    _restore_sidecars(run, item, to_revision)
                else:
                    _undo(run, item, to_revision, done)
        return run.leave_to_kubectl(found, without=["--fast"])


def _can_undo(kind: "Kind") -> bool:
    return bool(has_template(kind) or kind.view is KruiseRollout or kind.history)


def _restore_sidecars(run: Run, item: Json, wanted: int) -> None:
    from kubectl_kruise.cli.everyday.revisions import revisions_by_number
    from kubectl_kruise.kinds.sidecarset.revisions import recorded, restored, undo_caveats
    from kubectl_kruise.planner.revisions import template_in

    owned, present = revisions_by_number(run.objects, item), recorded(item["spec"])
    # A change that kruise-manager has yet to record is the one to take back.
    is_recorded = any(each.template == present for each in owned.values())
    chosen = owned[rollback.chosen_number(list(owned), wanted if wanted or is_recorded else max(owned, default=0))]
    if chosen.template == present:
        return run.printer.show(item, f"skipped rollback (current template already matches revision {chosen.number})")

    def edit(live: Json) -> Json:
        if recorded(live["spec"]) != present:
            raise UserError(f"the sidecars of {qualified_name(item)} have just changed", remedy="look at it again")
        return restored(live, template_in(chosen), chosen)

    for caveat in undo_caveats(item, chosen):
        warn(caveat)
    return run.printer.show(run.change(item, edit), "rolled back")


def _undo(run: Run, item: Json, wanted: int, done: set[str]) -> None:
    namespace, is_rollout = item["metadata"]["namespace"], KINDS.resource_of(item) == ROLLOUTS
    subject = workload_stub(item) if is_rollout else item
    name, named = qualified_name(subject), repr(KruiseRollout(item)) if is_rollout else ""
    # Named twice, directly and through its Rollout, it would be rolled back and then forward again.
    if f"{namespace}/{name}" in done:
        return
    done.add(f"{namespace}/{name}")
    resource = KINDS.resource_of(subject)
    if resource and not has_template(KINDS[resource]):
        resource = None
    if resource and is_rollout:
        item = run.objects.get(resource, subject["metadata"]["name"], namespace)
    if resource:
        run.warn_of_owners(item, named)
    if resource and (not resource.is_built_in or is_beyond_kubectl(item)):
        _restore(run, item, wanted)
    else:
        run.printer.separate()
        args = run.line.for_kubectl([name, f"--namespace={namespace}"], without=["--fast", "--selector"])
        run.status = kubectl.call(args) or run.status


def _restore(run: Run, item: Json, wanted: int) -> None:
    from kubectl_kruise.render.everyday.revisions import described_template

    is_deployment = KINDS.resource_of(item) == DEPLOYMENTS
    edited = (_from_replica_sets if is_deployment else _from_revisions)(run, item, wanted)
    if edited is None:
        return run.printer.show(item, f"skipped rollback (current template already matches revision {wanted})")

    def edit(live: Json) -> Json:
        # "The one before" would now mean another revision than the user had in mind.
        if live["spec"]["template"] != item["spec"]["template"]:
            raise UserError(f"the template of {qualified_name(item)} has just changed", remedy="look at it again")
        return dict(patched(live, merge_diff(item, edited)))

    changed, verb = run.change(item, edit), "rolled back"
    if run.printer.dry_run == "client":
        verb = ("" if is_deployment else "will roll back to ") + described_template(edited["spec"]["template"])
    return run.printer.show(changed, verb)


def _from_revisions(run: Run, workload: Json, wanted: int) -> Json | None:
    """None if it has that template already."""
    from kubectl_kruise.cli.everyday.revisions import revisions_by_number
    from kubectl_kruise.model.manager import NEWEST_VERSION
    from kubectl_kruise.model.template import revision_data
    from kubectl_kruise.planner.revisions import template_in

    owned = revisions_by_number(run.objects, workload)
    chosen = owned[rollback.chosen_number(list(owned), wanted)]
    # A template that is too broken to encode is the best reason of all to go back.
    with suppress(InvalidField):
        present = revision_data(workload["spec"]["template"], NEWEST_VERSION)
        if chosen.holds(present, NEWEST_VERSION):
            return None
        if not wanted and not any(each.holds(present, NEWEST_VERSION) for each in owned.values()):
            newest = max(owned)
            warn(f"the present template has no revision yet, so this skips revision {newest}; see --to-revision")
    return rollback.with_template(workload, template_in(chosen))


def _from_replica_sets(run: Run, deployment: Json, wanted: int) -> Json | None:
    chosen = replica_set_to_restore(deployment, run.objects.controlled_by(deployment, REPLICASETS), wanted)
    edited = restored_from(deployment, chosen)
    return None if edited["spec"] == deployment["spec"] else edited
