"""Which workloads a command line means."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.operands import operands_in
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload

_FORMS = "write it as NAME, KIND, KIND/NAME or KIND NAME"


@dataclass(frozen=True, slots=True)
class Selection:
    kinds: tuple[type[Managed], ...]
    # None means all namespaces.
    namespace: str | None
    name: str = ""
    selector: Selector | None = None
    # Of the one object of a further kind that comes with the named one, as a release does with its workload.
    partner_name: str = ""
    # The name of the Kruise kind that the user may have meant, in place of a native one.
    namesake: str = ""
    # What else a bare name may mean if the first kind has no such object: all of the kind that the word spells,
    whole_kind: type[Managed] | None = None
    # or the object of that name among these kinds.
    other_kinds: tuple[type[Managed], ...] = ()

    def settled(self, has_name: Callable[[type[Managed]], bool | None]) -> "Selection":
        """What a bare name means. `has_name` says whether a kind has an object of that name; None if it cannot tell."""
        if not (self.whole_kind or self.other_kinds) or (is_first := has_name(self.kinds[0])):
            return self
        if self.whole_kind:
            return Selection((self.whole_kind,), self.namespace)
        if is_first is None:
            return self
        found = [kind for kind in self.other_kinds if has_name(kind)]
        # A release or a budget is often named after its workload, and is shown with it.
        found = [kind for kind in found if issubclass(kind, Workload)] or found
        if len(found) > 1:
            targets = " or ".join(f"{kind.kind_name()}/{self.name}" for kind in found)
            raise UserError(f'several kinds have an object named "{self.name}"', remedy=f"write {targets}")
        return Selection((found[0],), self.namespace, self.name) if found else self

    @property
    def is_overview(self) -> bool:
        """Whether it means everything in a namespace or in the cluster."""
        return len(self.kinds) > 1 and not (self.name or self.selector)

    def name_of(self, kind: type[Managed]) -> str:
        return self.partner_name if self.partner_name and kind is not self.kinds[0] else self.name

    def includes(self, item: Managed) -> bool:
        is_here = self.namespace in (None, item.namespace) or not item.resource.namespaced
        in_place = is_here and self.name_of(type(item)) in ("", item.name)
        return type(item) in self.kinds and in_place and (self.selector is None or self.selector.matches(item.labels))

    def found_in(self, snapshot: Snapshot) -> list[Managed]:
        return self.in_order(each for kind in self.kinds for each in snapshot.all(kind) if self.includes(each))

    def in_order(self, items: Iterable[Managed]) -> list[Managed]:
        """Among several kinds, a job that a schedule started is left to its owner, which knows if it still matters."""
        if len(self.kinds) > 1 and not (self.name or self.selector):
            items = [each for each in items if not each.is_run_of_owner]
        return sorted(items, key=lambda each: (each.namespace, self.kinds.index(type(each)), each.name))

    @property
    def where(self) -> str:
        if not any(kind.resource.namespaced for kind in self.kinds):
            return "the cluster"
        return "any namespace" if self.namespace is None else f"namespace {self.namespace}"

    def not_found(self) -> UserError:
        kind = self.kinds[0]
        listing = f"kubectl get {kind.resource.full_name} -A"
        message = f'{kind.kind_name()} "{self.name}" not found in {self.where}'
        other = f"for OpenKruise's kind write {self.namesake}/{self.name}, or " if self.namesake else ""
        return UserError(message, remedy=f"{other}see which exist with '{listing}'")


def select(
    words: Sequence[str], kinds: Sequence[Kind], registry: Registry, namespace: str | None, selector: str = ""
) -> Selection:
    """Read a target. A bare name is of the first kind until it is `settled`; no target means every Kruise kind."""
    operands = operands_in(words)
    if words and len(operands) != 1:
        problem = "names no workload" if words[-1].endswith("/") else "is not one target"
        raise UserError(f'"{" ".join(words)}" {problem}', remedy=_FORMS)
    labels = Selector.parse(selector) if selector else None
    custom = tuple(kind.view for kind in kinds if kind.controller)
    if not words:
        # An object that has no namespace comes into one namespace's report only by acting on a workload there.
        listed = (view for view in custom if registry.of(view).is_listed)
        here = tuple(view for view in listed if view.resource.namespaced or not namespace)
        return Selection(here, namespace, selector=labels)
    [(spelling, name)] = operands
    written = None if spelling else registry.written(name, [kind.view.resource for kind in kinds])
    whole_kind = registry[written].view if written else None
    if whole_kind and (namespace is None or labels):
        return Selection((whole_kind,), namespace, selector=labels)
    if namespace is None or labels:
        raise UserError("a workload cannot be named together with -A or -l", remedy="drop the name or the flag")
    if not spelling:
        return Selection((kinds[0].view,), namespace, name, whole_kind=whole_kind, other_kinds=custom[1:])
    view = kind_named(spelling, kinds, registry)
    alike = (each.view for each in kinds if each.controller and each.view.resource.kind == view.resource.kind)
    return Selection(
        (view,), namespace, name, namesake=next((each.kind_name() for each in alike if each is not view), "")
    )


def kind_named(spelling: str, kinds: Iterable[Kind], registry: Registry) -> type[Managed]:
    """Find a kind by a short name, `plural.group`, `kind.group` or `Kind.version.group`, in any letter case."""
    known = [kind.view for kind in kinds]
    if resource := registry.written(spelling, [view.resource for view in known]):
        return registry[resource].view
    supported = ", ".join(kind.kind_name() for kind in known)
    raise UserError(f'"{spelling}" is not a kind that this command supports', remedy=f"use one of {supported}")
