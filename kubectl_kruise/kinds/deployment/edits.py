"""`rollout undo` of a Deployment that kubectl would mishandle."""

from collections.abc import Mapping, Sequence

from kubectl_kruise.edits.rollback import chosen_number, with_template
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.deployment.view import STRATEGY_ANNOTATION
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.resources import Json

_NUMBER = "deployment.kubernetes.io/revision"

_ROLLOUTS_PREFIX = "rollouts.kruise.io/"

# These describe the Deployment as it is now, so an old ReplicaSet's copies must not come back.
_KEPT_PREFIXES = (
    _ROLLOUTS_PREFIX,
    CONTROL_ANNOTATION,
    "deployment.kubernetes.io/",
    LAST_APPLIED_ANNOTATION,
)


def is_under_release(workload: Json) -> bool:
    return not {CONTROL_ANNOTATION, IN_PROGRESS_ANNOTATION}.isdisjoint(_annotations(workload))


def is_beyond_kubectl(native: Json) -> bool:
    """Whether kubectl would refuse to roll it back, lose its hold, or drop the annotations of its Rollout."""
    has_rollout = any(key.startswith(_ROLLOUTS_PREFIX) for key in _annotations(native))
    return has_rollout or is_under_release(native) or bool(value_at(native, "spec.paused"))


def replica_set_to_restore(deployment: Json, replica_sets: Sequence[Json], wanted: int) -> Json:
    numbers = ((_annotations(each).get(_NUMBER, ""), each) for each in replica_sets)
    by_number = {int(number): each for number, each in numbers if number.isdecimal()}
    if by_number and not wanted and _is_in_canary_release(deployment):
        # The new template runs in a second Deployment, so this one's newest ReplicaSet is still the stable one.
        newest = by_number[max(by_number)]
        if len(by_number) == 1 or template_of_replica_set(newest) != deployment["spec"]["template"]:
            return newest
    return by_number[chosen_number(list(by_number), wanted)]


def template_of_replica_set(replica_set: Json) -> Json:
    return with_value(replica_set["spec"]["template"], "metadata.labels.pod-template-hash", None)


def restored_from(deployment: Json, replica_set: Json) -> Json:
    kept = {key: value for key, value in _annotations(deployment).items() if key.startswith(_KEPT_PREFIXES)}
    restored = {key: value for key, value in _annotations(replica_set).items() if not key.startswith(_KEPT_PREFIXES)}
    edited = with_template(deployment, template_of_replica_set(replica_set))
    return with_value(edited, "metadata.annotations", restored | kept)


def _is_in_canary_release(deployment: Json) -> bool:
    marks = _annotations(deployment)
    is_canary = IN_PROGRESS_ANNOTATION in marks and STRATEGY_ANNOTATION not in marks
    return is_canary and bool(value_at(deployment, "spec.paused"))


def _annotations(item: Json) -> Mapping[str, str]:
    return item["metadata"].get("annotations") or {}
