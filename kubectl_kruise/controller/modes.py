"""The three ways to run the loop: a single shot, until everything is settled, and until interrupted."""

import time

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.work import Work
from kubectl_kruise.kube.errors import Forbidden, KubeError, WebhookUnreachable
from kubectl_kruise.kube.stored_versions import ConversionFailed
from kubectl_kruise.planner.plan import Cause

# A single shot looks again after its writes, for what the cluster did in the meantime, at most this often.
_SECOND_LOOKS = 3
# Long enough for the Lease of a controller that was killed to expire.
_SINGLE_SHOT_PATIENCE = 40.0
_NO_ANSWER = Blocker("the API server took too long to answer", "check its health, and run the command again")


def start(loop: Loop) -> list[str]:
    """Read the workloads, and refuse to go on if there is nothing that we may run. Returns warnings."""
    informers = {kind: loop.informers.of(kind) for kind in loop.kinds}
    if not loop.observe_until(lambda: all(informer.is_listed or informer.error for informer in informers.values())):
        return []
    errors = unread_kinds(loop)
    if len(errors) == len(informers):
        raise errors[0]
    if loop.selection.name and not loop.work_list:
        raise loop.selection.not_found()
    present = {type(work.workload) for work in loop.work_list if work.workload.is_ours_to_run}
    # With nothing there yet, the first kind decides: a live kruise-rollout is no reason not to wait for workloads.
    kinds = [kind for kind in loop.kinds if kind in present] or loop.kinds[:1]
    blockers = map(loop.election.upstream_blocker, kinds)
    final = [blocker for blocker in blockers if blocker and blocker.is_final]
    if len(final) == len(kinds):
        raise UserError(final[0].message, remedy=final[0].remedy)
    return [str(error) for error in errors]


def unread_kinds(loop: Loop) -> list[KubeError]:
    """Why, for each kind that was never listed. Its workloads are not in the work list, so none of them is run."""
    return [
        informer.error for informer in map(loop.informers.of, loop.kinds) if informer.error and not informer.is_listed
    ]


def run_once(loop: Loop) -> None:
    passes: dict[Work, int] = {}
    for _ in range(_SECOND_LOOKS + 1):
        if not (_come_to_rest(loop) and _look_again(loop, passes)):
            return
    _come_to_rest(loop)


def _look_again(loop: Loop, passes: dict[Work, int]) -> bool:
    """Ask for a fresh read of each workload that has had a pass since `passes` was updated. False if none has."""
    active = [work for work in loop.work_list if work.passes != passes.get(work, 0) and not work.blocker]
    passes.update((work, work.passes) for work in active)
    loop.read_again(active)
    return bool(active)


def _come_to_rest(loop: Loop) -> bool:
    """Gives up after a good while without a pass, whether for a blocker or in a cluster that is never still.

    Only the workloads that were there at first count. Each has so many passes, so this always ends.
    """
    first = list(loop.work_list)
    while True:
        passes = sum(work.passes for work in first)
        if loop.run_until(lambda: is_at_rest(loop), time.monotonic() + _SINGLE_SHOT_PATIENCE):
            return True
        is_under_way = any(work.is_busy and not work.blocker for work in first)
        if loop.is_interrupted:
            return False
        if not (is_under_way or passes < sum(work.passes for work in first)):
            for work in first:
                if work.blocker and not work.blocker.message:
                    work.blocker = _NO_ANSWER
            return False


def run_until_settled(loop: Loop, timeout: float | None) -> bool:
    """False on a timeout or an interruption."""

    def is_over(work: Work) -> bool:
        return work.is_at_rest and bool(
            is_settled(work) or work.blocker or dead_end(loop, work) or _waits_only_for_conversion(loop, work)
        )

    deadline = time.monotonic() + timeout if timeout else None
    passes: dict[Work, int] = {}
    while loop.run_until(lambda: all(map(is_over, loop.work_list)), deadline):
        # A watch may lag, so after any write only a fresh read can tell that the work is done.
        if not _look_again(loop, passes):
            return True
    return False


def run_forever(loop: Loop) -> None:
    """A missing right or a dead Kruise webhook ends it at the start. Later on they are waited out, like any fault."""
    if loop.selection.namespace:
        loop.election.enter(loop.kinds[0], loop.selection.namespace)
    if loop.run_until(lambda: is_at_rest(loop)):
        unsettled = [work for work in loop.work_list if not (is_settled(work) or (work.plan and work.plan.invalid))]
        errors = [_lasting_blocker(work.blocker) or dead_end(loop, work) for work in unsettled]
        if errors and all(errors) and errors[0]:
            raise errors[0]
        loop.run_until(lambda: False)


def is_at_rest(loop: Loop) -> bool:
    return all(work.is_at_rest for work in loop.work_list)


def is_settled(work: Work) -> bool:
    return work.blocker is None and work.plan is not None and work.plan.is_settled


def refusals(loop: Loop, work: Work) -> list[KubeError]:
    """As of its plan: a backoff that has run out since then has not been tried again yet."""
    return [backoff.error for backoff in work.backoffs.active(min(work.planned_at, loop.now())).values()]


def _waits_only_for_conversion(loop: Loop, work: Work) -> bool:
    """The workload itself cannot be written, and all that can be done for its pods is done."""
    errors, waits = refusals(loop, work), work.plan.waits if work.plan else ()
    is_unconverted = bool(errors) and all(isinstance(error, ConversionFailed) for error in errors)
    return is_unconverted and all(wait.cause.is_hold or wait.cause is Cause.REFUSED for wait in waits)


def dead_end(loop: Loop, work: Work) -> UserError | None:
    """What no waiting will fix: an invalid spec, a missing right, or the webhook of a manager that is down."""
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


def _lasting_blocker(blocker: Blocker | None) -> UserError | None:
    if blocker is None or blocker.is_from_controller or blocker.is_namespace_terminating:
        return None
    return UserError(blocker.message, remedy=blocker.remedy)
