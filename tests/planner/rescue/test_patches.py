import copy
import json
from itertools import permutations

import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.webhooks import MutatingConfiguration
from kubectl_kruise.planner.rescue.patches import RescueScope, closing, exclusion, leftovers, opening, reverted
from kubectl_kruise.planner.rescue.record import RECORD_ANNOTATION, Opening, RescueRecord, record_of
from tests.support.webhooks import configuration, entry

NOW = 1767225600
# As release 0.1 stored it. Every later release must be able to close this rescue.
STORED = (
    '{"version":1,"namespaces":{"shop":{"since":"2026-01-01T00:00:00Z","webhooks":["mpod.kb.io"]}},'
    '"templateWas":"empty"}'
)
POD = entry("mpod", "", "pods", "CREATE")
CLONESET = entry("mcloneset", "apps.kruise.io", "clonesets", "UPDATE")


def mutating(*entries, **annotations):
    raw = configuration(MutatingConfiguration, *copy.deepcopy(entries or (POD, CLONESET)), owner="ops", **annotations)
    return MutatingConfiguration(patched(raw, {"metadata": {"resourceVersion": "7"}}))


def after(change):
    return MutatingConfiguration(patched(copy.deepcopy(change.configuration.raw), change.patch))


def opened(before, namespace="shop", *, now=NOW, workloads=False, fills_template=True):
    return after(opening(before, RescueScope(namespace, {}, workloads), now, fills_template=fills_template))


def edited(before, **patch):
    return MutatingConfiguration(patched(copy.deepcopy(before.raw), patch))


def selecting(*expressions, **selector):
    return POD | {"namespaceSelector": {"matchExpressions": [*expressions], **selector} if expressions else selector}


def test_opening_adds_one_expression_to_the_pod_entry_and_names_the_version_read():
    change = opening(mutating(), RescueScope("shop", {}), NOW, fills_template=True)

    added = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["shop"]}
    assert change.patch["webhooks"] == [selecting(added), CLONESET]
    assert change.patch["metadata"]["resourceVersion"] == "7"


def test_the_stored_format_is_written_and_read():
    assert opened(mutating(template="")).annotations[RECORD_ANNOTATION] == STORED
    stored = mutating(selecting(exclusion("shop")), template=json.dumps([POD]), **{RECORD_ANNOTATION: STORED})

    assert record_of(stored) == RescueRecord({"shop": Opening(NOW, ("mpod.kb.io",))}, "empty")
    assert after(closing(stored, "shop")).raw == mutating(POD, template="").raw


@pytest.mark.parametrize(
    ("webhook", "labels", "is_opened"),
    [
        (POD | {"failurePolicy": "Ignore"}, {}, False),
        (entry("vpodeviction", "", "pods/eviction", "CREATE"), {}, False),
        (selecting(exclusion("shop")), {}, False),
        (selecting(exclusion("shop")), None, False),
        (selecting(exclusion("bank")), {}, True),
        (selecting(matchLabels={"kruise": "on"}), {}, False),
        (selecting(matchLabels={"kruise": "on"}), {"kruise": "on"}, True),
        (selecting(matchLabels={"kruise": "on"}), None, True),
    ],
)
def test_only_an_entry_that_is_in_the_way_is_opened(webhook, labels, is_opened):
    assert bool(opening(mutating(webhook), RescueScope("shop", labels), NOW, fills_template=True)) is is_opened


@pytest.mark.parametrize("annotations", [{}, {"template": ""}, {"template": "[]"}, {"template": "not JSON"}])
@pytest.mark.parametrize("order", [*permutations(["shop", "bank", "mail"])])
def test_closing_in_any_order_gives_back_the_original(annotations, order):
    original = mutating(selecting(exclusion("kube-system"), matchLabels={}), CLONESET, **annotations)
    current = opened(opened(opened(original), "bank", workloads=True), "mail")

    for position, namespace in enumerate(order):
        current = after(closing(current, namespace))
        blocked = {name for name in order if RescueScope(name, {}).is_blocked_by(current.webhooks[0])}
        assert blocked == set(order[: position + 1])

    assert current.raw == original.raw


def test_a_second_start_keeps_the_time_and_can_add_the_workloads():
    first = opened(mutating())
    assert opening(first, RescueScope("shop", {}), NOW + 60, fills_template=True) is None

    second = opened(first, now=NOW + 60, workloads=True)

    assert record_of(second).namespaces == {"shop": Opening(NOW, ("mpod.kb.io", "mcloneset.kb.io"))}
    assert after(closing(second, "shop")).raw == mutating().raw


def test_an_empty_template_is_filled_with_the_untouched_entries_even_in_mid_rescue():
    emptied = edited(opened(mutating()), metadata={"annotations": {"template": ""}})

    assert json.loads(opened(emptied, "bank").annotations["template"]) == [POD, CLONESET]


def test_the_template_is_left_alone_when_it_is_filled_or_the_manager_does_not_use_it():
    assert opened(mutating(template="[]")).annotations["template"] == "[]"
    assert "template" not in opened(mutating(), fills_template=False).annotations


def test_closing_keeps_what_others_changed_meanwhile():
    theirs = {"key": "team", "operator": "Exists"}
    current = edited(opened(mutating()), webhooks=[CLONESET, selecting(exclusion("shop"), theirs)])

    assert after(closing(current, "shop")).raw["webhooks"] == [CLONESET, selecting(theirs)]


def test_after_a_manager_has_rewritten_the_entries_only_the_record_goes():
    rewritten = edited(opened(mutating()), webhooks=[POD])
    change = closing(rewritten, "shop")

    assert reverted(rewritten, "shop") == ["mpod.kb.io"]
    assert change.patch == {"metadata": {"resourceVersion": "7", "annotations": {RECORD_ANNOTATION: None}}}


def test_an_exclusion_that_others_reworded_or_copied_is_reported():
    current = opened(mutating())
    reworded = edited(current, webhooks=[selecting(exclusion("shop") | {"values": ["shop", "bank"]})])
    copied = edited(current, metadata={"annotations": {"template": json.dumps(current.raw["webhooks"])}})

    assert leftovers(closing(current, "shop"), "shop") == []
    assert leftovers(closing(reworded, "shop"), "shop") == [f"mpod.kb.io in {current!r}"]
    assert leftovers(closing(copied, "shop"), "shop") == [f"mpod.kb.io in the template annotation of {current!r}"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{", "is damaged"),
        ("[]", "must be a map"),
        ("null", "record.version"),
        ('{"version":2,"namespaces":7}', "upgrade kubectl-kruise"),
        (STORED.replace("2026-01-01T00:00:00Z", "then"), "record.namespaces.shop.since"),
        (STORED.replace('["mpod.kb.io"]', "[1]"), "must be a string"),
        (STORED.replace("shop", "../shop"), "not the name of a namespace"),
    ],
)
def test_a_record_that_cannot_be_read_is_never_overwritten(text, complaint):
    damaged = mutating(**{RECORD_ANNOTATION: text})

    with pytest.raises(UserError, match=complaint):
        opened(damaged)
    with pytest.raises(UserError, match=complaint):
        closing(damaged, "shop")
