"""A node."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import NODES, Json


class Node(Object):
    resource = NODES

    def __init__(self, raw: Json) -> None:
        super().__init__(raw)
        self.taints: list[Json] = self.spec.get("taints") or []

    @property
    def ready_condition(self) -> Json:
        return self.condition_named("Ready")

    @property
    def is_ready(self) -> bool:
        return self.ready_condition.get("status") == "True"

    @property
    def is_cordoned(self) -> bool:
        return bool(self.spec.get("unschedulable"))

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # The list of cached images is most of a node's size.
        status = raw.get("status") or {}
        raw["status"] = {key: status[key] for key in ("conditions", "allocatable") if key in status}
        return super().trim(raw)
