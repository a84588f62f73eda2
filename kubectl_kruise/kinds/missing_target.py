"""A WorkloadSpread or a PodUnavailableBudget whose `spec.targetRef` names no workload."""

from collections.abc import Iterator

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.absence import doubt_of_absence, unless_left_out
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.targets import REPLICATED, reference_of, target_names, targets_of


def is_target_missing(facts: Facts) -> bool:
    item = facts.workload
    is_known = any(target_names(view, item) and facts.cluster.knows(view) for view in REPLICATED)
    return is_known and not targets_of(item, facts.snapshot)


def no_target(facts: Facts) -> str:
    """The reason for the verdict, where the target is missing."""
    doubt = doubt_of_absence(facts.cluster, *(view for view in REPLICATED if target_names(view, facts.workload)))
    return f"{doubt}{reference_of(facts.workload).target} does not exist"


def target_missing(facts: Facts) -> Iterator[Finding]:
    item = facts.workload
    if is_target_missing(facts) and facts.cluster.is_overdue(item.created_at):
        wanted = reference_of(item)
        listing = commands.kubectl(item.namespace, "get", f"{wanted.kind.lower()}.{wanted.group}")
        finding = Finding(
            "target-missing",
            Severity.WARNING,
            f"{item} has no effect, since {wanted.target} does not exist",
            [item],
            f"Create that workload, or replace {item} by one that names the right workload.",
            commands=[Command("See which workloads exist", listing)],
            page="subsets",
        )
        yield unless_left_out(facts.cluster, finding, *(view for view in REPLICATED if target_names(view, item)))
