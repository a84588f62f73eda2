"""How a WorkloadSpread has placed its workload's pods."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.phrases import verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kind_api.summary import Cell, Mood, Section, State, Summary, Verdict
from kubectl_kruise.kinds.missing_target import is_target_missing, no_target
from kubectl_kruise.kinds.subsets import is_unschedulable, node_rule, unschedulable, without_node
from kubectl_kruise.kinds.targets import pods_of, reference_of, targets_of
from kubectl_kruise.kinds.workloadspread.view import WorkloadSpread
from kubectl_kruise.model.eligibility import meets_term
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.selectors import Selector


def _spread(facts: Facts) -> WorkloadSpread:
    assert isinstance(facts.workload, WorkloadSpread)
    return facts.workload


def _choice(pod: Pod) -> Json:
    """The WorkloadSpread and the subset that Kruise's webhook chose for it."""
    return pod.json_annotation("apps.kruise.io/matched-workloadspread")


def _placed(facts: Facts) -> dict[str, list[Pod]]:
    """The pods of each subset. Those of none are under the empty name."""
    spread = _spread(facts)
    only = Selector.from_json((spread.spec.get("targetFilter") or {}).get("selector"), "spec.targetFilter.selector")
    placed: dict[str, list[Pod]] = {name: [] for name in (*spread.subsets, "")}
    for pod in (pod for each in targets_of(spread, facts.snapshot) for pod in pods_of(each, facts.snapshot)):
        if only.matches(pod.labels):
            choice = _choice(pod)
            placed.get(str(choice.get("subset")) if choice.get("name") == spread.name else "", placed[""]).append(pod)
    return placed


def _lacks_nodes(facts: Facts, name: str, pods: list[Pod]) -> bool:
    term = _spread(facts).term_of(name)
    if not (node_rule(term) and facts.cluster.knows(Node)) or any(pod.node_name for pod in pods):
        return False
    return not any(meets_term(node, term) for node in facts.snapshot.all(Node))


def _state(facts: Facts, name: str, pods: list[Pod]) -> State:
    status = _spread(facts).status_of(name)
    if without_node(facts, pods):
        return State("Unschedulable", Mood.BAD)
    if is_unschedulable(status):
        return State("Unschedulable", Mood.DOUBTFUL)
    if _lacks_nodes(facts, name, pods):
        return State("No nodes", Mood.DOUBTFUL)
    if not status:
        return State("Unknown", Mood.DOUBTFUL)
    return State("Has room" if status.get("missingReplicas") else "Full", Mood.GOOD)


def summarize(facts: Facts) -> Summary:
    spread, placed = _spread(facts), _placed(facts)
    target = reference_of(spread).target
    if is_target_missing(facts):
        return Summary(Verdict.DEGRADED, no_target(facts))
    sees_pods = facts.cluster.knows(Pod) and bool(targets_of(spread, facts.snapshot))
    states = {name: _state(facts, name, placed[name]) for name in spread.subsets}
    counts = {name: len(placed[name]) if sees_pods else spread.status_of(name).get("replicas") or 0 for name in states}
    rows: list[list[Cell]] = [
        [name, str(counts[name]), str(each.get("maxReplicas", "-")), states[name], node_rule(spread.term_of(name))]
        for name, each in spread.subsets.items()
    ]
    reason = f"{counted(sum(counts.values()), 'pod')} of {target} in {counted(len(rows), 'subset')}"
    verdict = (
        Verdict.DEGRADED if any(each.severity is Severity.WARNING for each in findings(facts)) else Verdict.HEALTHY
    )
    if placed[""]:
        reason += f", {len(placed[''])} outside them"
    if not spread.is_observed:
        verdict, reason = Verdict.UNKNOWN, f"{reason}; kruise-manager has not acted on its latest spec"
    elif not sees_pods:
        verdict, reason = Verdict.UNKNOWN, f"{reason}, as its status says; the pods were not checked"
    return Summary(verdict, reason, sections=[Section("Subsets", ("SUBSET", "PODS", "MAX", "STATE", "NODES"), rows)])


def findings(facts: Facts) -> Iterator[Finding]:
    spread, placed = _spread(facts), _placed(facts)
    for name in spread.subsets:
        term = spread.term_of(name)
        way_out = (
            f"Or correct subset {name} in {spread}, and then delete those pods: a pod keeps the rule it was given."
        )
        found = [*unschedulable(facts, name, term, placed[name], spread.status_of(name), way_out)]
        yield from found
        if not found and _lacks_nodes(facts, name, placed[name]):
            is_adaptive = (spread.spec.get("scheduleStrategy") or {}).get("type") == "Adaptive"
            yield Finding(
                "subset-has-no-nodes",
                Severity.INFO if is_adaptive else Severity.WARNING,
                f"subset {name} of {spread} has no node with {node_rule(term)}",
                [spread, *targets_of(spread, facts.snapshot)],
                "Nothing is wrong if such nodes are added on demand. Otherwise label a node, or correct the subset.",
                commands=[Command("See the nodes' labels", commands.kubectl("", "get", "node", "--show-labels"))],
                page="subsets",
            )
    if outside := placed[""]:
        statuses = [spread.status_of(name) for name in spread.subsets]
        is_full = all(each and not each.get("missingReplicas") for each in statuses)
        why = "they were created before it, while it had no room, or while Kruise's webhook was skipped"
        yield Finding(
            "pods-outside-subsets",
            Severity.WARNING,
            f"{name_all('pod', outside)} {verb(outside, 'is', 'are')} in no subset of {spread}",
            [spread, *outside],
            (f"Raise a subset's maxReplicas in {spread}, or leave the last subset without one. " if is_full else "")
            + "A pod gets its subset when it is created. Before you replace one, check whether its PVCs go with it.",
            ["every subset is full, so further pods run on any node" if is_full else why],
            [commands.describe(spread, "See its subsets")],
            page="subsets",
        )


def owner_of(facts: Facts, part: Part, pod_name: str) -> Owner | None:
    """The pod tells, even if the WorkloadSpread could not be read."""
    pod = facts.snapshot.get(Pod, facts.workload.namespace, pod_name) if part is Part.PLACEMENT else None
    if not (pod and (choice := _choice(pod)).get("name")):
        return None
    name, subset = f"workloadspread/{choice['name']}", str(choice.get("subset"))
    spread = facts.snapshot.get(WorkloadSpread, pod.namespace, choice["name"])
    if spread and subset in spread.subsets and not node_rule(spread.term_of(subset)):
        return None
    see = Command("See the subsets", commands.kubectl(pod.namespace, "kruise", "status", name))
    return Owner(name, f"Subset {subset} of {name} chose the nodes for this pod, so look there first.", [see])
