"""Which objects are a workload's own: releasing those that no longer match, and adopting those that do."""

from collections.abc import Callable, Iterable

from kubectl_kruise.model.snapshot import View
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft


def sort_out_members(
    draft: Draft, workload: Workload, candidates: Iterable[View], belongs: Callable[[View], bool]
) -> list[View]:
    """The candidates that are the workload's once this plan has run, by name. Another controller's are ignored."""
    members = []
    for item in sorted(candidates, key=lambda item: item.name):
        if item.controller_uid == workload.uid:
            if belongs(item):
                members.append(item)
            else:
                _release(draft, workload, item)
        elif item.controller_uid is None and not item.is_deleting and belongs(item) and _adopt(draft, workload, item):
            members.append(item)
    return members


def _release(draft: Draft, workload: Workload, item: View) -> None:
    patch = {"metadata": {"ownerReferences": item.owners_without(workload.uid) or None}}
    draft.add(Step(f"release {item}", (merge_patch(item, patch, "release: it no longer matches the selector"),)))


def _adopt(draft: Draft, workload: Workload, item: View) -> bool:
    patch = {"metadata": {"ownerReferences": [*item.owners_without(workload.uid), workload.owner_reference()]}}
    step = Step(f"adopt {item}", (merge_patch(item, patch, "adopt: it matches and has no controller"),))
    # Were the workload gone already, the garbage collector would delete what it had just adopted.
    return draft.add(step, first=True, needs_fresh_read=True)
