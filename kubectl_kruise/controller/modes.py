"""The three ways to run the loop: a single shot, until everything is settled, and until interrupted."""

import time

from kubectl_kruise.controller.authority.objection import Objection
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.work import Work
from kubectl_kruise.kube.errors import Forbidden, KubeError, WebhookUnreachable
from kubectl_kruise.kube.stored_versions import ConversionFailed
from kubectl_kruise.model.errors import UserError
from kubectl_kruise.planner.plan import Cause

# A single shot looks again after its writes, for what the cluster did in the meantime, at most this often.
_SECOND_LOOKS = 3
# Long enough for the Lease of a controller that was killed to lapse.
_SINGLE_SHOT_PATIENCE = 40.0
_NO_ANSWER = Objection("the API server took too long to answer", "check its health, and run the command again")


def start(loop: Loop) -> list[str]:
    """Read the workloads, and refuse to go on if there is nothing that we may run. Returns warnings."""
    feeds = {kind: loop.feeds.of(kind) for kind in loop.kinds}
    if not loop.observe_until(lambda: all(feed.is_listed or feed.error for feed in feeds.values())):
        return []
    errors = unread_kinds(loop)
    if len(errors) == len(feeds):
        raise errors[0]
    if loop.selection.name and not loop.roster:
        raise loop.selection.not_found()
    present = {type(work.workload) for work in loop.roster if work.workload.is_ours_to_run}
    # With nothing there yet, the first kind decides: a live kruise-rollout is no reason not to wait for workloads.
    kinds = [kind for kind in loop.kinds if kind in present] or loop.kinds[:1]
    objections = map(loop.authority.official_objection, kinds)
    final = [objection for objection in objections if objection and objection.is_final]
    if len(final) == len(kinds):
        raise UserError(final[0].message, remedy=final[0].remedy)
    return [str(error) for error in errors]


def unread_kinds(loop: Loop) -> list[KubeError]:
    """Why, for each kind that was never listed. Its workloads are not on the roster, so none of their work is done."""
    return [feed.error for feed in map(loop.feeds.of, loop.kinds) if feed.error and not feed.is_listed]


def run_once(loop: Loop) -> None:
    passes: dict[Work, int] = {}
    for _ in range(_SECOND_LOOKS + 1):
        if not (_come_to_rest(loop) and _look_again(loop, passes)):
            return
    _come_to_rest(loop)


def _look_again(loop: Loop, passes: dict[Work, int]) -> bool:
    """Ask for a fresh read of each workload that has had a pass since `passes` was updated. False if none has."""
    active = [work for work in loop.roster if work.passes != passes.get(work, 0) and not work.objection]
    for work in active:
        passes[work] = work.passes
        loop.read_again(work)
    return bool(active)


def _come_to_rest(loop: Loop) -> bool:
    """Gives up after a good while without a pass, whether for an objection or in a cluster that is never still.

    Only the workloads that were there at first count. Each has so many passes, so this always ends.
    """
    first = list(loop.roster)
    while True:
        passes = sum(work.passes for work in first)
        if loop.run_until(lambda: is_at_rest(loop), time.monotonic() + _SINGLE_SHOT_PATIENCE):
            return True
        is_under_way = any(work.is_busy and not work.objection for work in first)
        if loop.is_interrupted:
            return False
        if not (is_under_way or passes < sum(work.passes for work in first)):
            for work in first:
                if work.objection and not work.objection.message:
                    work.objection = _NO_ANSWER
            return False


def run_until_settled(loop: Loop, timeout: float | None) -> bool:
    """False on a timeout or an interruption."""

    def is_over(work: Work) -> bool:
        return work.is_at_rest and bool(
            is_settled(work) or work.objection or dead_end(loop, work) or _waits_only_for_conversion(loop, work)
        )

    deadline = time.monotonic() + timeout if timeout else None
    passes: dict[Work, int] = {}
    while loop.run_until(lambda: all(map(is_over, loop.roster)), deadline):
        # A watch may lag, so after any write only a fresh read can tell that the work is done.
        if not _look_again(loop, passes):
            return True
    return False


def run_forever(loop: Loop) -> None:
    """A missing right or a dead Kruise webhook ends it at the start. Later on they are waited out, like any fault."""
    if loop.selection.namespace:
        loop.authority.enter(loop.kinds[0], loop.selection.namespace)
    if loop.run_until(lambda: is_at_rest(loop)):
        unsettled = [work for work in loop.roster if not (is_settled(work) or (work.plan and work.plan.invalid))]
        errors = [_lasting_objection(work.objection) or dead_end(loop, work) for work in unsettled]
        if errors and all(errors) and errors[0]:
            raise errors[0]
        loop.run_until(lambda: False)


def is_at_rest(loop: Loop) -> bool:
    return all(work.is_at_rest for work in loop.roster)


def is_settled(work: Work) -> bool:
    return work.objection is None and work.plan is not None and work.plan.is_settled


def refusals(loop: Loop, work: Work) -> list[KubeError]:
    """As of its plan: a backoff that has run out since then has not been tried again yet."""
    return [backoff.error for backoff in work.backoffs.active(min(work.planned_at, loop.now())).values()]


def _waits_only_for_conversion(loop: Loop, work: Work) -> bool:
    """The workload itself cannot be written, and all that can be done for its pods is done."""
    errors, waits = refusals(loop, work), work.plan.waits if work.plan else ()
    is_unconverted = bool(errors) and all(isinstance(error, ConversionFailed) for error in errors)
    return is_unconverted and all(wait.cause.is_hold or wait.cause is Cause.REFUSED for wait in waits)


def dead_end(loop: Loop, work: Work) -> UserError | None:
    """What no waiting will mend: an invalid spec, a missing right, or the webhook of a manager that is down."""
    if work.plan and work.plan.invalid:
        return work.plan.invalid
    for error in refusals(loop, work):
        if isinstance(error, Forbidden) and error.is_missing_right:
            return error
        if isinstance(error, WebhookUnreachable) and '.kb.io"' in error.server_message:
            flag = "" if 'pod.kb.io"' in error.server_message else " --workloads"
            remedy = f"restore kruise-manager, or open this namespace with 'kubectl kruise rescue start{flag}'"
            return UserError(error.message, remedy=remedy)
    return None


def _lasting_objection(objection: Objection | None) -> UserError | None:
    if objection is None or objection.is_from_controller or objection.is_namespace_terminating:
        return None
    return UserError(objection.message, remedy=objection.remedy)
