"""The two readiness gates through which a Kruise controller keeps traffic away from a pod."""

import orjson

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.pod import KRUISE_GATE, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, pod_patch

UPDATE_HOLDER = "preUpdateHook"
DELETE_HOLDER = "preDeleteHook"
_OUR_AGENT = "Lifecycle"


def gate_condition(gate: str, *, is_open: bool, now: float, **details: str) -> Json:
    status = "True" if is_open else "False"
    blank = {"reason": None, "message": None}
    return {"type": gate, "status": status, "lastTransitionTime": format_time(now), **blank, **details}


def close_gate(pod: Pod, condition: Json, reason: str, now: float, *, ahead_of: Action) -> Action:
    """Make a pod unready. Admission never sees this write, so the one that it prepares for gets a dry run first."""
    conditions = [condition]
    if pod.has_ready_condition and pod.condition("ContainersReady") == "True":
        # The node would say the same a moment later; until then the pod would count as ready and get traffic.
        message = f'the status of pod readiness gate "{condition["type"]}" is not "True", but False'
        conditions.append(
            gate_condition("Ready", is_open=False, now=now, reason="ReadinessGatesNotReady", message=message)
        )
    action = pod_patch(pod, {"status": {"conditions": conditions}}, reason, subresource="status", guarded=True)
    return action.with_dry_run(ahead_of)


def with_holder(pod: Pod, key: str, now: float) -> Json | None:
    """The KruisePodReady condition with one more reason to be False. None if nothing would change."""
    holder = {"userAgent": _OUR_AGENT, "key": key}
    holders = _holders(pod)
    if not pod.has_gate(KRUISE_GATE) or holder in holders:
        return None
    return _held_by([*holders, holder], now)


def without_stale_holders(pod: Pod, wanted: set[str], now: float) -> Json | None:
    """The KruisePodReady condition less those of our holders that are not wanted. None if nothing would change."""
    stale = [{"userAgent": _OUR_AGENT, "key": key} for key in {UPDATE_HOLDER, DELETE_HOLDER} - wanted]
    holders = _holders(pod)
    kept = [holder for holder in holders if holder not in stale]
    return None if kept == holders else _held_by(kept, now)


def _held_by(holders: list[Json], now: float) -> Json:
    ordered = sorted(holders, key=lambda holder: (str(holder.get("userAgent")), str(holder.get("key"))))
    return gate_condition(KRUISE_GATE, is_open=not holders, now=now, message=orjson.dumps(ordered).decode())


def _holders(pod: Pod) -> list[Json]:
    try:
        holders = orjson.loads(pod.conditions.get(KRUISE_GATE, {}).get("message") or "[]")
    except orjson.JSONDecodeError:
        return []
    entries = [holder for holder in holders if isinstance(holder, dict)] if isinstance(holders, list) else []
    return [{key: value for key, value in entry.items() if isinstance(value, str)} for entry in entries]
