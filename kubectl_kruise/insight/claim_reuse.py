"""What becomes of a pod's claims when somebody else deletes the pod. A kind that differs registers itself here."""

from functools import singledispatch

from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.workload import Managed


@singledispatch
def loses_claims_with_pod(workload: Managed) -> bool:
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


@reuse_switch.register
def _cloneset_switch(workload: CloneSet) -> tuple[str, bool]:
    return (
        ("spec.scaleStrategy.disablePVCReuse", True)
        if workload.is_alpha
        else ("spec.scaleStrategy.enablePVCReuse", False)
    )
