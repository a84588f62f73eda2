"""The order in which a workload wants its pods updated."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.selectors import Selector


class Priority(NamedTuple):
    weights: tuple[tuple[int, Selector], ...] = ()
    ordered_keys: tuple[str, ...] = ()

    @classmethod
    def read(cls, parent: Fields) -> "Priority":
        fields = parent.section("priorityStrategy", known=("weightPriority", "orderPriority"))
        weights = tuple(map(_weight, fields.sections("weightPriority", known=("weight", "matchSelector"))))
        keys = tuple(map(_ordered_key, fields.sections("orderPriority", known=("orderedKey",))))
        if weights and keys:
            raise InvalidField(fields.path, "may have weightPriority or orderPriority, not both")
        return cls(weights, keys)

    def rank(self, labels: Mapping[str, str]) -> tuple[int, int]:
        """Lower ranks are updated first."""
        if self.weights:
            return 0, -sum(weight for weight, selector in self.weights if selector.matches(labels))
        for level, key in enumerate(self.ordered_keys):
            if key in labels:
                return level, -_trailing_number(labels[key])
        return -1, 0


def _weight(term: Fields) -> tuple[int, Selector]:
    selector = Selector.from_json(term.section("matchSelector").raw, term.path_of("matchSelector"))
    if selector.is_empty:
        raise InvalidField(term.path_of("matchSelector"), "must not be empty")
    return term.count("weight", maximum=100), selector


def _ordered_key(term: Fields) -> str:
    if not term.text("orderedKey"):
        raise InvalidField(term.path_of("orderedKey"), "must not be empty")
    return term.text("orderedKey")


def _trailing_number(value: str) -> int:
    digits = re.search(r"[0-9]+$", value[-63:])
    number = int(digits.group()) if digits else 0
    return number if number < 2**63 else 0
