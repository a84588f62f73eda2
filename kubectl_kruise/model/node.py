"""A node."""

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import NODES, Json


class Node(Object):
    resource = NODES

    @property
    def ready_condition(self) -> Json:
        return next((each for each in self.status.get("conditions") or () if each.get("type") == "Ready"), {})

    @property
    def is_ready(self) -> bool:
        return self.ready_condition.get("status") == "True"

    @property
    def taints(self) -> list[Json]:
        return self.spec.get("taints") or []

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # The list of cached images is most of a node's size.
        raw["status"] = {"conditions": (raw.get("status") or {}).get("conditions")}
        return super().trim(raw)
