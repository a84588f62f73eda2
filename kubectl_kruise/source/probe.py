"""Asks the API server, by a dry run, whether it would admit the pod that a workload lacks."""

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import ApiError, Conflict, Forbidden, KubeError, Unauthorized, UnknownOutcome
from kubectl_kruise.model.event import DRY_RUN_ACCEPTED, DRY_RUN_REFUSED, DRY_RUN_TIMED_OUT, Event, dry_run_event
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.planner.plan import Plan

_THROTTLED = 429


def next_creation(plan: Plan) -> list[Action]:
    """The writes that would make the first missing pod: its PVCs, then the pod."""
    for step in plan.steps:
        creations = [action for action in step.actions if action.verb is Verb.CREATE]
        if any(isinstance(action.target, Pod) for action in creations):
            return creations
    return []


def probe(client: Client, plan: Plan, now: float) -> Event | None:
    """None when nothing was learnt, as for a user who may not create pods."""
    outcome = None
    for action in next_creation(plan):
        outcome = _try_dry_run(client, action)
        if outcome and outcome[0] != DRY_RUN_ACCEPTED:
            break
    return dry_run_event(plan.workload, *outcome, now) if outcome else None


def _try_dry_run(client: Client, action: Action) -> tuple[str, str] | None:
    target = action.target
    try:
        client.create(action.resource, target.namespace, target.raw, dry_run=True)
    except (Conflict, Unauthorized):
        return None
    except ApiError as refusal:
        if refusal.status == _THROTTLED or (isinstance(refusal, Forbidden) and refusal.is_missing_right):
            return None
        return (DRY_RUN_REFUSED, refusal.server_message) if refusal.server_message else None
    except UnknownOutcome as silence:
        return DRY_RUN_TIMED_OUT, silence.message
    except KubeError:
        return None
    return DRY_RUN_ACCEPTED, "a dry run of the next pod was accepted"
