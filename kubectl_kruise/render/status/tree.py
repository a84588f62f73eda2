"""Revisions, their pods and the pods' PVCs, as a tree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kubectl_kruise.common.text import counted, printable, some_of
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.inventory import PodEntry, RevisionEntry
from kubectl_kruise.diagnose.report import WorkloadReport
from kubectl_kruise.kind_api.summary import Mood
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.render.style import Style, Tone, columns

_LOOKS = {Mood.GOOD: ("✔", Tone.GOOD), Mood.BUSY: ("◌", Tone.CALM), Mood.BAD: ("✖", Tone.BAD)}
# Up to this many pods are all shown. Beyond it, ready pods are counted and a few of each other state are shown.
_SMALL = 12
_SAMPLES = 3


class _Node(NamedTuple):
    name: str
    status: str = ""
    age: str = ""
    detail: str = ""
    children: Sequence["_Node"] = ()


def tree_lines(report: WorkloadReport, style: Style, *, is_wide: bool = False, is_folded: bool = False) -> list[str]:
    branches = _Tree(report, style, is_wide=is_wide, is_folded=is_folded).branches()
    if not branches:
        return []
    rows = [[style.paint(title, Tone.FAINT) for title in ("NAME", "STATUS", "AGE", "DETAIL")]]
    for branch in branches:
        rows += _rows(branch, "", "", style)
    return [line if is_wide else style.clip(line) for line in columns(rows)]


def _rows(node: _Node, lead: str, indent: str, style: Style) -> Iterator[list[str]]:
    yield [style.glyphs(lead) + printable(node.name), node.status, node.age, printable(node.detail)]
    for position, child in enumerate(node.children, 1):
        fork, stem = ("└─ ", "   ") if position == len(node.children) else ("├─ ", "│  ")
        yield from _rows(child, indent + fork, indent + stem, style)


class _Tree:
    def __init__(self, report: WorkloadReport, style: Style, *, is_wide: bool, is_folded: bool) -> None:
        self._cluster = report.facts.cluster
        self._inventory = report.inventory
        self._are_retained = isinstance(report.facts, WorkloadFacts) and report.facts.workload.retains_pvcs
        self._style = style
        self._is_wide = is_wide
        size = sum(len(entry.pods) for entry in self._inventory.revisions) + len(self._inventory.ownerless)
        self._shows_all = is_wide or (size <= _SMALL and not is_folded)
        self._samples = 1 if is_folded else _SAMPLES

    def branches(self) -> list[_Node]:
        revisions, ownerless, _, spare = self._inventory
        shown = [entry for entry in revisions if entry.pods or entry.roles or self._is_wide]
        nodes = [self._revision(entry) for entry in shown]
        if unused := len(revisions) - len(shown):
            nodes.append(_Node(counted(unused, "older revision"), "unused"))
        if ownerless:
            nodes.append(_Node("pods without an owner", children=self._pods(ownerless)))
        if spare:
            listed = spare if self._is_wide or len(spare) <= _SMALL else spare[: self._samples]
            rest = [_Node(counted(len(spare) - len(listed), "more PVC"))] if len(listed) < len(spare) else []
            nodes.append(
                _Node(
                    "PVCs without a pod",
                    "retained" if self._are_retained else "",
                    children=[*map(self._pvc, listed), *rest],
                )
            )
        return nodes

    def _revision(self, entry: RevisionEntry) -> _Node:
        revision = entry.revision
        number, age = (f"#{revision.number} ", self._cluster.age(revision.created_at)) if revision else ("", "")
        roles = self._style.paint(", ".join(entry.roles) or ("old" if entry.pods else "unused"), Tone.STRONG)
        return _Node(f"revision {number}{entry.name}", roles, age, some_of(entry.images), self._pods(entry.pods))

    def _pods(self, entries: list[PodEntry]) -> list[_Node]:
        if self._shows_all:
            return [self._pod(entry) for entry in entries]
        nodes: list[_Node] = []
        for mood in (Mood.BAD, Mood.BUSY, Mood.GOOD):
            alike = [entry for entry in entries if entry.mood is mood]
            for state, count in Counter(entry.state for entry in alike).most_common():
                group = [entry for entry in alike if entry.state == state]
                samples = [] if mood is Mood.GOOD else group[: self._samples]
                nodes += map(self._pod, samples)
                if rest := group[len(samples) :]:
                    pvcs = sum(len(entry.pod.pvc_names) for entry in rest)
                    name = counted(count - len(samples), "more pod" if samples else "pod")
                    nodes.append(_Node(name, self._status(rest[0]), "", counted(pvcs, "PVC") if pvcs else ""))
        return nodes

    def _status(self, entry: PodEntry) -> str:
        icon, tone = _LOOKS[entry.mood]
        return self._style.badge(icon, entry.state, tone)

    def _pod(self, entry: PodEntry) -> _Node:
        pod, cluster = entry.pod, self._cluster
        restarts = sum(each.get("restartCount") or 0 for each in pod.container_statuses.values())
        is_late = pod.deleted_at is not None and pod.deleted_at <= cluster.context.now
        details = (
            pod.node_name,
            f"overdue {cluster.age(pod.deleted_at)}" if is_late and entry.mood is Mood.BAD else "",
            counted(restarts, "restart") if restarts else "",
            pod.status.get("podIP") if self._is_wide else "",
        )
        pvcs = [self._mounted(pod.namespace, name) for name in pod.pvc_names]
        return _Node(
            f"pod {pod.name}", self._status(entry), cluster.age(pod.created_at), ", ".join(filter(None, details)), pvcs
        )

    def _mounted(self, namespace: str, name: str) -> _Node:
        if pvc := self._cluster.snapshot.get(PVC, namespace, name):
            return self._pvc(pvc)
        looks = ("✖", "Missing", Tone.BAD) if self._cluster.knows(PVC) else ("?", "Unknown", Tone.WARN)
        return _Node(f"PVC {name}", self._style.badge(*looks))

    def _pvc(self, pvc: PVC) -> _Node:
        state = "Terminating" if pvc.is_deleting else pvc.phase
        icon, tone = _LOOKS[{"Bound": Mood.GOOD, "Lost": Mood.BAD}.get(state, Mood.BUSY)]
        details = pvc.requested_size, *((pvc.storage_class, pvc.volume_name) if self._is_wide else ())
        status = self._style.badge(icon, state, tone)
        return _Node(f"PVC {pvc.name}", status, self._cluster.age(pvc.created_at), ", ".join(filter(None, details)))
