"""What a UnitedDeployment and a WorkloadSpread share: subsets that send pods to certain nodes."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.causes.remedies import ADVICE, commands_for
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json

# With any other cause, such as an unbound PVC, a pod would fare no better in another subset.
_OF_NODES = (Reason.AFFINITY, Reason.TAINT, Reason.NO_ROOM, Reason.HOST_PORT)


def node_rule(term: Json) -> str:
    """Such as `zone In (a, b)`. Empty if the term admits every node."""
    tests = (*(term.get("matchExpressions") or ()), *(term.get("matchFields") or ()))
    return " and ".join(
        f"{each.get('key')} {each.get('operator')} ({', '.join(each.get('values') or ())})".removesuffix(" ()")
        for each in tests
    )


def is_unschedulable(status: Json) -> bool:
    """Whether the Adaptive strategy has given up on this subset for now."""
    conditions = status.get("conditions") or ()
    return any((each.get("type"), each.get("status")) == ("Schedulable", "False") for each in conditions)


def without_node(facts: Facts, pods: Sequence[Pod]) -> list[Pod]:
    late = (pod for pod in pods if not pod.node_name and facts.cluster.is_overdue(pod.created_at))
    return [pod for pod in late if cause_for(facts, pod).reason in _OF_NODES]


def unschedulable(
    facts: Facts, name: str, term: Json, pods: Sequence[Pod], status: Json, way_out: str
) -> Iterator[Finding]:
    item, rule = facts.workload, node_rule(term)
    subject, needs = f"subset {name} of {item.resource.kind} {item.name}", f"the subset asks for nodes with {rule}"
    if waiting := without_node(facts, pods):
        cause = cause_for(facts, waiting[0])
        advice = (
            f"Add or label nodes with {rule}." if rule and cause.reason is Reason.AFFINITY else ADVICE[cause.reason]
        )
        yield Finding(
            "subset-unschedulable",
            Severity.ERROR,
            f"{name_all('pod', waiting)} in {subject} {verb(waiting, 'has', 'have')} had no node "
            f"{facts.cluster.lasting(min(pod.created_at or 0 for pod in waiting))}",
            [item, *waiting],
            f"{advice} {way_out}",
            [needs if rule else "", *by_reason("pod", waiting, lambda pod: cause_for(facts, pod).text)],
            commands_for(cause),
            page="subsets",
        )
    elif is_unschedulable(status):
        yield Finding(
            "subset-unschedulable",
            Severity.WARNING,
            f"{subject} is marked unschedulable, so its new pods go to other subsets",
            [item],
            "Nothing is wrong if this is intended. Otherwise add nodes to the subset; it is tried again later.",
            [needs if rule else ""],
            page="subsets",
        )
