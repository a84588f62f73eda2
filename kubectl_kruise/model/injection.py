"""The traces that kruise-manager's webhook leaves on a new pod."""

from kubectl_kruise.model.pod import Pod

_INJECTED_ANNOTATION = "kruise.io/sidecarset-injected-list"
_LAUNCH_ANNOTATION = "apps.kruise.io/container-launch-priority"


def injected_sidecar_sets(pod: Pod) -> set[str]:
    """Their names. The webhook leaves no trace on a pod that it has nothing to add to, so none proves nothing."""
    return set(pod.annotations.get(_INJECTED_ANNOTATION, "").split(",")) - {""}


def lacks_launch_order(pod: Pod) -> bool:
    """Whether it asks for one, and has none of the barriers that the webhook would have added."""
    variables = [variable for container in pod.containers for variable in container.get("env") or ()]
    is_wanted = pod.annotations.get(_LAUNCH_ANNOTATION) == "Ordered" or any(
        each.get("name") == "KRUISE_CONTAINER_PRIORITY" and each.get("value") != "0" for each in variables
    )
    has_barrier = any(each.get("name") == "KRUISE_CONTAINER_BARRIER" for each in variables)
    return is_wanted and len(pod.containers) > 1 and not has_barrier
