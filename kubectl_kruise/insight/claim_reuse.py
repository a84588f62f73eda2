"""What becomes of a pod's claims when the pod is deleted. A kind that differs registers itself here."""

from functools import singledispatch

from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.workload import Managed


@singledispatch
def loses_claims_with_pod(workload: Managed) -> bool:
    """Whether they go when somebody other than the controller deletes the pod."""
    return False


@singledispatch
def loses_claims_by_recreation(workload: Managed) -> bool:
    """Whether an update that recreates a pod deletes its claims."""
    return False


@singledispatch
def reuse_switch(workload: Managed) -> tuple[str, bool] | None:
    """The field and value that make a replacement start with new claims, if the kind has them."""
    return None


@loses_claims_with_pod.register
def _cloneset_loses_claims(workload: CloneSet) -> bool:
    path, off = _cloneset_switch(workload)
    # Read from the raw spec, since this is asked of invalid workloads too.
    strategy = workload.spec.get("scaleStrategy")
    return not isinstance(strategy, dict | None) or bool((strategy or {}).get(path.rpartition(".")[2])) == off


@loses_claims_by_recreation.register
def _cloneset_recreates_claims(workload: CloneSet) -> bool:
    return True


@reuse_switch.register
def _cloneset_switch(workload: CloneSet) -> tuple[str, bool]:
    return (
        ("spec.scaleStrategy.disablePVCReuse", True)
        if workload.is_alpha
        else ("spec.scaleStrategy.enablePVCReuse", False)
    )
