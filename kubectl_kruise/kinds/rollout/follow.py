"""The lines of `rollout status` for a Rollout, and for a workload that one releases."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import printable
from kubectl_kruise.diagnose.report import WorkloadReport
from kubectl_kruise.kind_api.summary import Verdict
from kubectl_kruise.kinds.rollout.position import AT_A_STEP, NOT_WORKING, PAUSES, Stage, position_of
from kubectl_kruise.kinds.rollout.view import KruiseRollout, releasing_rollout
from kubectl_kruise.render.everyday.progress import ProgressLine, progress_of


def line_of(report: WorkloadReport, *, detail: bool = False) -> ProgressLine:
    subject, position = report.workload, position_of(report.facts)
    own = progress_of(report, detail=detail) if report.facts.kind.is_kruise_workload else None
    if own and not own.is_done:
        return own
    if position is None and (name := releasing_rollout(subject)):
        counts = report.summary.counts
        if report.facts.cluster.knows(KruiseRollout) or not (own and counts and counts.updated):
            return _waiting(f"rollout/{name}", f"it holds {subject}, and could not be read")
    if position:
        is_unusable = position.rollout is subject and position.stage in NOT_WORKING
        # A Kruise workload has just counted its own pods, and more freshly.
        if position.is_moving or is_unusable or (position.obstacle and not own):
            return _waiting(repr(position.rollout), position.text)
        if not own and (position.rollout is subject or position.stage in PAUSES):
            if errors := [each for each in report.findings if each.is_error]:
                return _waiting(repr(position.rollout), errors[0].summary)
            return ProgressLine(printable(f"{position.rollout}: {position.text}"), True)
    if own or report.verdict is Verdict.HEALTHY:
        return own or ProgressLine(printable(f"{subject} successfully rolled out"), True)
    return _waiting(repr(subject), report.summary.reason)


def release_in(report: WorkloadReport, followed: str) -> str:
    """The release that is being followed, given the one that was. Raises UserError if that one was cancelled."""
    position = position_of(report.facts)
    if position and followed and position.stage is Stage.CANCELLED:
        raise UserError(f"the release of {position.rollout} was cancelled", remedy="its old template is back")
    return position.rollout.release_id if position and position.stage in AT_A_STEP else followed


def _waiting(name: str, why: str) -> ProgressLine:
    return ProgressLine(printable(f"Waiting for {name}: {why}..."))
