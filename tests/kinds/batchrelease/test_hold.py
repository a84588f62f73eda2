import pytest

from kubectl_kruise.common.patches import merge_diff, patched
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION, with_hold_kept
from tests.support.manifests import cloneset, new_image

CONTROLLED = {"metadata": {"annotations": {CONTROL_ANNOTATION: '{"name":"web"}'}}}


@pytest.mark.parametrize(
    ("api_version", "kind", "hold"),
    [
        ("apps.kruise.io/v1alpha1", "CloneSet", {"updateStrategy": {"partition": "100%"}}),
        ("apps.kruise.io/v1beta1", "CloneSet", {"updateStrategy": {"rollingUpdate": {"partition": "100%"}}}),
        ("apps.kruise.io/v1beta1", "StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 32767}}}),
        ("apps/v1", "StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 32767}}}),
        ("apps.kruise.io/v1alpha1", "DaemonSet", {"updateStrategy": {"rollingUpdate": {"partition": 32767}}}),
        ("apps/v1", "Deployment", {"paused": True}),
    ],
)
def test_a_new_template_on_a_controlled_workload_is_held(api_version, kind, hold):
    live = patched(cloneset(), {"apiVersion": api_version, "kind": kind, **CONTROLLED})
    edited = patched(live, new_image("shop:2"))
    assert merge_diff(edited, with_hold_kept(live, edited)) == {"spec": hold}


@pytest.mark.parametrize(("control", "edit"), [({}, new_image("shop:2")), (CONTROLLED, {"spec": {"replicas": 9}})])
def test_any_other_edit_is_left_as_it_is(control, edit):
    live = patched(cloneset(), control)
    edited = patched(live, edit)
    assert with_hold_kept(live, edited) == edited
