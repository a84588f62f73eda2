"""How a kind takes part in the check of an upgrade."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.upgrade.versions import Upgrade

_Item = TypeVar("_Item", bound=Managed)
# The page of docs/symptoms that explains every finding of an upgrade.
PAGE = "upgrade"


class Rewrite(NamedTuple):
    """A workload as its owner's controller writes it, once the new manager runs."""

    live: Workload
    edited: Workload
    cause: str


class UpgradeRules:
    """As it stands, all versions treat the kind alike."""

    # The first version whose CRD has `v1beta1`, and stores that.
    beta_since: ClassVar[KruiseVersion | None] = None
    # Whether the manager's webhook converts between the API versions. Otherwise the server only relabels an object.
    is_converted: ClassVar[bool] = False
    # By dotted path: the first version whose CRD has the field, and the first that has it no more.
    fields_since: ClassVar[Mapping[str, KruiseVersion]] = {}
    fields_gone: ClassVar[Mapping[str, KruiseVersion]] = {}
    # Whether an object that was not read may hide an error.
    may_fail: ClassVar[bool] = True

    def refusals(self, item: Any, upgrade: Upgrade) -> Iterator[InvalidField]:
        """What the new webhook refuses in the object as it is, and some other version accepts."""
        yield from ()

    def rewrites(self, item: Any, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Rewrite]:
        yield from ()

    def findings(self, item: Any, upgrade: Upgrade, snapshot: Snapshot) -> Iterator[Finding]:
        """Whatever else the upgrade does to it."""
        yield from ()

    def unknown_fields(self, item: Managed, version: KruiseVersion) -> list[str]:
        """Those that it has, and that this version's CRD drops."""
        lacking = [path for path, since in self.fields_since.items() if version < since]
        lacking += [path for path, gone in self.fields_gone.items() if version >= gone]
        return [path for path in lacking if value_at(item.raw, tuple(path.split(".")))]

    def as_read_by(self, item: _Item, version: KruiseVersion) -> _Item:
        raw = item.raw
        for path in self.unknown_fields(item, version):
            raw = with_value(raw, path, None)
        return item if raw is item.raw else type(item)(raw)


class MovedToBeta(UpgradeRules):
    """For the kinds of which nothing changes but the version that they are stored in."""

    beta_since = (1, 9)
    may_fail = False


def upgrade_rules(kinds: Registry) -> dict[Kind, UpgradeRules]:
    return {kind: kind.upgrade_rules() for kind in kinds if kind.upgrade_rules}
