"""Whether the chart can replace today's CRDs, and which objects stay stored in an older API version."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from kubectl_kruise.common.errors import MALFORMED
from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.kind_api.crds import is_ours
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.manager import format_version
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.preflight.upgrade.rules import PAGE, UpgradeRules
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_ALPHA, _BETA = "v1alpha1", "v1beta1"
_NEVER_DELETE = "Never delete a CRD to make way: that deletes its workloads and their PVCs."


class _Stored(NamedTuple):
    kind: Kind
    rules: UpgradeRules
    # Those in which the API server may hold its objects.
    versions: frozenset[str]
    # None if the CRD was not read.
    is_ours: bool | None

    @property
    def name(self) -> str:
        return self.kind.view.resource.full_name


def storage_findings(rules: Mapping[Kind, UpgradeRules], upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Finding]:
    stored = [_stored(kind, each, upgrade, snapshot) for kind, each in rules.items()]
    if ours := [each.name for each in stored if each.is_ours or (each.is_ours is None and _may_be_ours(each, upgrade))]:
        yield _takeover(ours, is_sure=any(each.is_ours for each in stored))
    moved = [(each, upgrade.target.version >= each.rules.beta_since) for each in stored if each.rules.beta_since]
    if blocked := [each for each, has_beta in moved if not has_beta and _BETA in each.versions]:
        yield _blocked(blocked, upgrade)
    older = (each for each, has_beta in moved if has_beta and _ALPHA in each.versions)
    if left := [each for each in older if snapshot.all(each.kind.view)]:
        yield _left_behind(left, upgrade, snapshot)


def _stored(kind: Kind, rules: UpgradeRules, upgrade: Upgrade, snapshot: Snapshot) -> _Stored:
    if crd := snapshot.get(CRD, "", kind.view.resource.full_name):
        versions = frozenset(crd.status.get("storedVersions") or ())
        # A dump keeps no schema, by which alone we know our own.
        with suppress(*MALFORMED):
            return _Stored(kind, rules, versions, is_ours(crd.raw))
        return _Stored(kind, rules, versions, None)
    if CRD not in snapshot.unknown:
        return _Stored(kind, rules, frozenset(), False)
    # Objects are read in the version that their CRD stores. The chart installs every CRD, with or without objects.
    seen = {each.served.version for each in snapshot.all(kind.view)}
    if rules.beta_since and (kind.crd or not upgrade.is_first_install):
        seen.add(_BETA if upgrade.present.version >= rules.beta_since else _ALPHA)
    return _Stored(kind, rules, frozenset(seen), None)


def _may_be_ours(stored: _Stored, upgrade: Upgrade) -> bool:
    return bool(stored.kind.crd) and upgrade.is_first_install


def _takeover(names: list[str], *, is_sure: bool) -> Finding:
    summary = "these CRDs come from install-crds" if is_sure else "no manager is installed, but CRDs are"
    return Finding(
        "upgrade-crd-takeover",
        Severity.WARNING,
        f"{summary}, so a plain 'helm install' {'refuses' if is_sure else 'may refuse'} them",
        [],
        "Stop 'kubectl kruise reconcile', and install the chart with --take-ownership and without --atomic, as "
        f"docs/crds.md says. {_NEVER_DELETE}",
        [", ".join(names)],
        page=PAGE,
    )


def _blocked(blocked: list[_Stored], upgrade: Upgrade) -> Finding:
    advice = f"Stay on a version that has {_BETA}, or first migrate the objects and each CRD's status.storedVersions."
    ways = [_see_stored_versions(blocked)]
    if all(each.is_ours or (each.is_ours is None and _may_be_ours(each, upgrade)) for each in blocked):
        version = format_version(upgrade.target.version)
        line = commands.kubectl("", "kruise", "install-crds", "--kruise-version", version, "--migrate")
        advice = "Stop 'kubectl kruise reconcile', and fit the CRDs of install-crds to that version first."
        ways = [Command(f"Rewrite the objects as {_ALPHA}", line)]
    return Finding(
        "upgrade-crd-refused",
        Severity.ERROR,
        f"the API server refuses {counted(len(blocked), 'CRD')} of {upgrade.name}, for lack of the stored {_BETA}",
        [],
        f"{advice} {_NEVER_DELETE}",
        [", ".join(each.name for each in blocked)],
        ways,
        page=PAGE,
    )


def _left_behind(left: list[_Stored], upgrade: Upgrade, snapshot: Snapshot) -> Finding:
    objects = [item for each in left for item in snapshot.all(each.kind.view)]
    is_sure = all(each.versions == {_ALPHA} for each in left)
    converted = [each.name for each in left if each.rules.is_converted]
    return Finding(
        "upgrade-stored-version",
        Severity.WARNING if converted else Severity.INFO,
        f"{upgrade.name} stores {_BETA}, and {'' if is_sure else 'up to '}{counted(len(objects), 'object')} will "
        f"stay stored as {_ALPHA} until the next write",
        objects,
        "Once the new manager runs, write each of them once; adding an annotation is enough.",
        [
            *(f"{len(snapshot.all(each.kind.view))} of {each.name}" for each in left),
            f"until then, kubectl cannot list {some_of(converted)} while the manager is down" if converted else "",
            f"once {_BETA} is stored, the API server refuses the CRDs of older versions" if is_sure else "",
        ],
        [_see_stored_versions(left)],
        page=PAGE,
    )


def _see_stored_versions(stored: list[_Stored]) -> Command:
    columns = "custom-columns=NAME:.metadata.name,STORED:.status.storedVersions"
    line = commands.kubectl("", "get", "crd", *(each.name for each in stored), "-o", columns)
    return Command("See the stored versions", line)
