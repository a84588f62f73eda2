"""Puts together the findings and gaps of an upgrade."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.common.text import counted
from kubectl_kruise.formats.dump.masks import holds_masks
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.kind_api.summary import Section
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager, format_version
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.result import Gap, Preflight, unread
from kubectl_kruise.preflight.upgrade.effects import Effect, effects_of
from kubectl_kruise.preflight.upgrade.gates import changed_gates, unknown_gates
from kubectl_kruise.preflight.upgrade.rules import Rewrite, upgrade_rules
from kubectl_kruise.preflight.upgrade.specs import REFUSED, refused_trial, spec_findings
from kubectl_kruise.preflight.upgrade.storage import storage_findings
from kubectl_kruise.preflight.upgrade.trials import Trial, When, trials_of
from kubectl_kruise.preflight.upgrade.versions import KNOWN_RELEASES, Upgrade, is_known, known_release
from kubectl_kruise.preflight.upgrade.workloads import effect_finding, effect_json

_MANAGER = "kruise-manager"
_SHORT_ESCAPES_SINCE = (1, 8)


def upgrade_preflight(
    release: str,
    gates: Mapping[str, bool] | None,
    snapshot: Snapshot,
    context: Context,
    read_volumes: Callable[[Iterable[PVC]], None] = lambda pvcs: None,
) -> Preflight:
    """With no `gates`, the new manager gets today's. `read_volumes` adds these PVCs' volumes to the snapshot."""
    present, operation = context.manager, f"upgrade --to {release}"
    known = known_release(release)
    if not (known and _is_studied(present)):
        gaps = [*_unknown_versions(release, present)]
        return Preflight(operation, "cannot tell", context.now, sections=[_details([], [])], gaps=gaps)
    target = Manager(known[0], present.gates if gates is None else gates, True, present.excludes_preparing_delete)
    # Only what holds whichever version runs today is reported.
    *others, check = (
        _UpgradeCheck(Upgrade(present.as_version(version), target, known[1]), snapshot, context).run(read_volumes)
        for version in present.possible_versions
    )
    findings, effects = check.findings, check.effects
    for other in others:
        summaries, results = {each.summary for each in other.findings}, [*map(effect_json, other.effects)]
        findings = [each for each in findings if each.summary in summaries]
        effects = [each for each in effects if effect_json(each) in results]
    gaps = [*_doubts(present, has_gates=gates is not None), *check.gaps, *check.unread()]
    details = _details(effects, [*_assumptions(check.upgrade, check.workloads, has_gates=gates is not None)])
    return Preflight(operation, _summary(present, check, effects), context.now, findings, [details], gaps)


@dataclass
class _UpgradeCheck:
    upgrade: Upgrade
    snapshot: Snapshot
    context: Context
    workloads: list[Workload] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # Those of which the new webhook refuses every change.
    refused: set[Managed] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.rules = upgrade_rules(self.context.kinds)
        self.context = replace(self.context, manager=self.upgrade.present)

    def run(self, read_volumes: Callable[[Iterable[PVC]], None]) -> "_UpgradeCheck":
        upgrade, snapshot = self.upgrade, self.snapshot
        items = [item for kind in self.rules for item in snapshot.all(kind.view) if not item.is_deleting]
        items.sort(key=lambda item: (item.namespace, repr(item)))
        self.workloads = [item for item in items if isinstance(item, Workload)]
        rewrites: dict[Workload, Rewrite] = {}
        for item in items:
            self._guarded(item, lambda each: rewrites.update(self._examine(each)))
        for workload in self.workloads:
            self._guarded(workload, lambda each: self._add_trials(each, rewrites))
        played = [*effects_of([*filter(self._has_members, self.trials)], upgrade, snapshot, self.context)]
        read_volumes(pvc for effect in played for pvc in effect.pvcs)
        reported = []
        for effect in played:
            if effect.failure:
                self._cannot_tell(effect.trial.live, f"{effect.trial.cause}, but {effect.failure}")
            elif finding := effect_finding(effect, snapshot):
                reported.append(finding)
                self.effects.append(effect)
        self.findings[:0] = [*unknown_gates(upgrade), *reported]
        self.findings += [*storage_findings(self.rules, upgrade, snapshot), *changed_gates(upgrade, snapshot)]
        return self

    def _guarded(self, item: Managed, step: Callable[[Managed], None]) -> None:
        """One object that cannot be read hides no other."""
        try:
            step(item)
        except InvalidField as error:
            self._cannot_tell(item, error.message)
        except MALFORMED as error:
            self._cannot_tell(item, f"a field has the wrong type ({error})")

    def _cannot_tell(self, item: Managed, why: str) -> None:
        if (gap := Gap(str(Identity.of(item)), why)) not in self.gaps:
            self.gaps.append(gap)

    def _examine(self, item: Managed) -> dict[Workload, Rewrite]:
        rules, upgrade, snapshot = self.rules[self.context.kinds.of(item)], self.upgrade, self.snapshot
        found = [*spec_findings(item, rules, upgrade, snapshot, self.context)]
        self.findings += found
        if any(each.code == REFUSED for each in found):
            self.refused.add(item)
        self.findings += rules.findings(item, upgrade, snapshot)
        return {each.live: each for each in rules.rewrites(item, upgrade, snapshot)}

    def _add_trials(self, workload: Managed, rewrites: Mapping[Workload, Rewrite]) -> None:
        assert isinstance(workload, Workload)
        rules = self.rules[self.context.kinds.of(workload)]
        for trial in trials_of(workload, rewrites.get(workload), rules, self.upgrade, self.snapshot):
            if isinstance(trial.after, InvalidField):
                if workload not in self.refused:
                    self.findings.append(refused_trial(trial, trial.after, self.upgrade))
            else:
                self.trials.append(trial)

    def _has_members(self, trial: Trial) -> bool:
        """Played without its pods or revisions, a workload would seem to have lost them."""
        snapshot, workload = self.snapshot, trial.live
        for view in (Pod, Revision):
            if view in snapshot.unknown and not snapshot.controlled_by(view, workload):
                self._cannot_tell(workload, f"{trial.cause}, but its {view.resource.plural} were not read")
                return False
        return True

    def unread(self) -> list[Gap]:
        kinds = [kind for kind in self.rules if kind.is_listed]
        deciding: set[type[Object]] = {kind.view for kind in kinds if self.rules[kind].may_fail}
        # `_has_members` has named each workload for which the pods or revisions matter.
        at_risk = (each.live for each in self.trials if each.live.spec.get("volumeClaimTemplates"))
        if any(not workload.pvcs(self.snapshot) for workload in at_risk):
            deciding.add(PVC)
        return unread(self.snapshot, [*(kind.view for kind in kinds), Revision, Pod, PVC, Volume, CRD], deciding)


def _is_studied(present: Manager) -> bool:
    # A manager that is too old is followed as the oldest that we know, with a doubt and no alternative.
    is_too_old = present.unknown_version is not None and len(present.possible_versions) == 1
    return all(map(is_known, present.possible_versions)) and not is_too_old


def _unknown_versions(release: str, present: Manager) -> Iterator[Gap]:
    known = f"this kubectl-kruise knows the releases {KNOWN_RELEASES}"
    if not known_release(release):
        yield Gap(f"Kruise {release}", f"{known}; read its release notes, or use a newer kubectl-kruise")
    if not _is_studied(present):
        why = present.unknown_version.why if present.unknown_version else f"it is {format_version(present.version)}"
        yield Gap(_MANAGER, f"{why}; {known}")


def _doubts(present: Manager, *, has_gates: bool) -> Iterator[Gap]:
    if present.unknown_version:
        yield Gap(_MANAGER, f"{present.unknown_version.why}; name the version that runs today with --from")
    if present.are_gates_guessed and not has_gates:
        remedy = "give the new manager's with --feature-gates, or --feature-gates '' for none"
        yield Gap(_MANAGER, f"kruise-manager's feature gates could not be read; {remedy}")


def _assumptions(upgrade: Upgrade, workloads: list[Workload], *, has_gates: bool) -> Iterator[str]:
    present = upgrade.present
    if not has_gates and present.gates:
        settings = ",".join(f"{name}={str(is_on).lower()}" for name, is_on in present.gates.items())
        yield f"the new manager gets today's feature gates, {settings}"
    if has_gates and present.are_gates_guessed:
        yield "today's feature gates could not be read, so only changes of their defaults are listed"
    if upgrade.is_first_install:
        yield "the new webhook checks more of a pod template than we do, by much the same rules as the API server"
    elif upgrade.target.version > present.version and (unseen := sum(not each.last_applied for each in workloads)):
        yield (
            f"the cluster holds no manifest for {counted(unseen, 'workload')}; a pod field that today's webhook "
            "takes out of a manifest, and the new one keeps, starts a rollout at the next apply"
        )
    if upgrade.crosses(_SHORT_ESCAPES_SINCE) and any(holds_masks(each.template) for each in workloads):
        yield "no value that the dump masks holds a backspace or a form feed, which would make a new revision"


def _details(effects: list[Effect], assumptions: list[str]) -> Section:
    data = {"workloads": [*map(effect_json, effects)], "assumptions": assumptions}
    return Section("Not seen, or taken for granted", (), (), [("note", each) for each in assumptions], data)


def _summary(present: Manager, check: _UpgradeCheck, effects: list[Effect]) -> str:
    versions = " or ".join(map(format_version, present.possible_versions))
    origin = "no manager today" if check.upgrade.is_first_install else f"from {versions}"
    at_start = {each.trial.live for each in effects if each.trial.when is When.START}
    later = {each.trial.live for each in effects if each.trial.when is not When.START}
    total = counted(len(check.workloads), "workload")
    return f"{origin}; of {total}, it changes {len(at_start)} at once and {len(later)} at the next edit"
