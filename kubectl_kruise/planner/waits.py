"""The waits that several kinds have, so that all of them say it in the same words."""

from collections.abc import Iterable, Sequence

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause


def hold_on_delete(draft: Draft, due: int, old: Iterable[Pod]) -> None:
    draft.wait(Cause.PAUSED, f"the strategy is OnDelete: {counted(due, 'pod')} to update once deleted", old)


def hold_paused(draft: Draft, due: int, old: Iterable[Pod]) -> None:
    draft.wait(Cause.PAUSED, f"the update is paused with {counted(due, 'pod')} to go", old)


def hold_pvc_in_use(draft: Draft, pvc: PVC, users: Sequence[Pod]) -> None:
    names = name_all("pod", sorted(users, key=lambda pod: pod.name))
    draft.wait(Cause.PVC_IN_USE, f"PVC {pvc.name} is kept while in use by {names}", users)


def scale_limit_reason(held_back: int, limit: IntOrPercent, replicas: int, allowed: int) -> str:
    share = f" ({limit.describe(replicas)})" if limit.is_percentage else ""
    allows = f"allows {counted(allowed, 'unavailable pod')}"
    return f"{counted(held_back, 'more pod')} to create, but scaleStrategy.maxUnavailable{share} {allows}"
