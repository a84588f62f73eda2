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
        return next((each for each in self.status.get("conditions") or () if each.get("type") == "Ready"), {})

    @property
    def is_ready(self) -> bool:
        return self.ready_condition.get("status") == "True"

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # The list of cached images is most of a node's size.
        raw["status"] = {"conditions": (raw.get("status") or {}).get("conditions")}
        return super().trim(raw)
