import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.selection import select
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS


@pytest.mark.parametrize(
    "target",
    ["web", "clone/web", "CloneSet web", "clonesets.apps.kruise.io/web", "CloneSet.v1alpha1.apps.kruise.io web"],
)
def test_every_spelling_of_a_target_means_the_same(target):
    selection = select(target.split(), [KINDS.of(CloneSet)], KINDS, "shop")
    assert (selection.kinds, selection.namespace, selection.name) == ((CloneSet,), "shop", "web")


@pytest.mark.parametrize(
    ("words", "namespace", "complaint"),
    [
        (["a", "b", "c"], "shop", "is not one target"),
        (["cloneset/a", "cloneset/b"], "shop", "is not one target"),
        (["cloneset/"], "shop", "names no workload"),
        (["cloneset.apps/web"], "shop", "is not a kind"),
        (["web"], None, "together with -A"),
    ],
)
def test_a_bad_target_is_refused(words, namespace, complaint):
    with pytest.raises(UserError, match=complaint):
        select(words, [KINDS.of(CloneSet)], KINDS, namespace)


@pytest.mark.parametrize(
    ("namespace", "selector", "is_included"),
    [("shop", "", True), (None, "tier=a", True), ("other", "", False), ("shop", "tier=b", False)],
)
def test_no_target_means_all_that_the_namespace_and_selector_admit(namespace, selector, is_included):
    web = CloneSet({"metadata": {"name": "web", "namespace": "shop", "labels": {"tier": "a"}}})
    assert select([], [KINDS.of(CloneSet)], KINDS, namespace, selector).includes(web) == is_included
