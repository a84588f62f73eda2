"""Why a workload is not being run."""

from dataclasses import dataclass

from kubectl_kruise.kube.errors import Forbidden, KubeError, NotFound


@dataclass(frozen=True, slots=True)
class Blocker:
    """Why we may not write now. The message is empty while all that is missing is a first answer."""

    message: str
    remedy: str = ""
    # Waiting a little will not change it.
    is_final: bool = False
    # Another controller is at work, and a loop stands by for it.
    is_from_controller: bool = False
    # The workload is about to go with its namespace, so no work on it is left undone.
    is_namespace_terminating: bool = False

    @classmethod
    def to(cls, error: KubeError) -> "Blocker":
        return cls(error.message, error.remedy, is_final=isinstance(error, (Forbidden, NotFound)))

    @classmethod
    def namespace_terminating(cls, namespace: str) -> "Blocker":
        message = f"namespace {namespace} is being deleted, so nothing can be created in it"
        remedy = "wait until it is gone, then create it and its workloads again"
        return cls(message, remedy, is_final=True, is_namespace_terminating=True)
