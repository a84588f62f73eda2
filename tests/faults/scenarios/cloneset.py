from functools import partial

from kubectl_kruise.model.resources import CLONESETS, PODS, PVCS
from tests.faults.scenario import Scenario, pvcs_of_departed_pods
from tests.support.manifests import cloneset, new_image
from tests.support.watching import is_staying

STATE = "lifecycle.apps.kruise.io/state"
TRAFFIC, HOLD = "example.com/traffic", "example.com/hold"
IN_PLACE = {"type": "InPlaceIfPossible", "maxUnavailable": 1}

scenario = partial(Scenario, resources=(CLONESETS,))


def running(manifest):
    def set_up(stage):
        stage.create(CLONESETS, manifest)
        stage.settle()

    return set_up


def edit(patch):
    return lambda stage: stage.patch(CLONESETS, "web", patch)


def with_hooks():
    hook = {"finalizersHandler": [TRAFFIC], "markPodNotReady": True}
    manifest = cloneset(replicas=1, updateStrategy=IN_PLACE, lifecycle={"inPlaceUpdate": hook, "preDelete": hook})
    manifest["spec"]["template"]["metadata"]["finalizers"] = [TRAFFIC]
    return running(manifest)


def hook_owner(stage):
    for pod in stage.seen(PODS):
        state, is_held = pod["metadata"]["labels"][STATE], "finalizers" in pod["metadata"]
        if is_held and state in ("PreparingUpdate", "PreparingDelete"):
            stage.amend(PODS, pod, {"finalizers": None})
        elif state == "Updated" and not is_held:
            stage.amend(PODS, pod, {"finalizers": [TRAFFIC]})


def hooks_have_their_turn(old, new):
    is_disturbed = old["spec"]["containers"] != new["spec"]["containers"] or not is_staying(new)
    return is_disturbed and TRAFFIC in new["metadata"].get("finalizers", []) and "was taken from under its hook"


def with_hanging_pod(stage):
    running(cloneset(replicas=1, pvcs=True))(stage)
    [pod] = stage.list(PODS)
    stage.patch(PODS, pod["metadata"]["name"], {"metadata": {"finalizers": [HOLD]}})
    stage.delete(PODS, pod)


def clear_pod_once_it_owns_its_pvc(stage):
    owners = {owner["uid"] for pvc in stage.seen(PVCS) for owner in pvc["metadata"]["ownerReferences"]}
    for pod in stage.seen(PODS):
        if pod["metadata"]["uid"] in owners:
            stage.amend(PODS, pod, {"finalizers": None})


def take_pvc_back(stage, request):
    """An operator detaches the PVC from the CloneSet, after the last read and just ahead of its deletion."""
    if request.method == "DELETE" and f"/{PVCS.plural}/" in request.path:
        detached = {"metadata": {"ownerReferences": None, "annotations": None}}
        stage.patch(PVCS, request.path.rpartition("/")[2], detached)


def with_history(stage):
    running(cloneset(replicas=0))(stage)
    for image in ("shop:2", "shop:3"):
        stage.patch(CLONESETS, "web", new_image(image))
        stage.settle()


SCALE_OUT = scenario(
    name="scale out",
    set_up=running(cloneset(replicas=0, pvcs=True)),
    change=edit({"spec": {"replicas": 2}}),
    least_ready=0,
    most_pods=2,
)
PVC_TAKEN_BACK = scenario(
    name="PVC taken back",
    set_up=running(cloneset(replicas=1, pvcs=True)),
    change=edit({"spec": {"replicas": 0}}),
    meddler=take_pvc_back,
    least_ready=0,
    most_pods=1,
)
SCENARIOS = [
    SCALE_OUT,
    PVC_TAKEN_BACK,
    scenario(
        name="scale in",
        set_up=running(cloneset(replicas=2, pvcs=True)),
        change=edit({"spec": {"replicas": 1}}),
        least_ready=1,
        most_pods=2,
        pvcs_that_may_go=pvcs_of_departed_pods,
    ),
    scenario(
        name="recreate",
        set_up=running(cloneset(replicas=2, pvcs=True, updateStrategy={"maxUnavailable": 1})),
        change=edit(new_image("shop:2")),
        least_ready=1,
        most_pods=2,
        pvcs_that_may_go=pvcs_of_departed_pods,
    ),
    scenario(
        name="in place",
        set_up=running(cloneset(replicas=2, updateStrategy=IN_PLACE)),
        change=edit(new_image("shop:2")),
        least_ready=1,
        most_pods=2,
    ),
    scenario(
        name="update hook",
        set_up=with_hooks(),
        change=edit(new_image("shop:2")),
        outsiders=hook_owner,
        pod_rule=hooks_have_their_turn,
        least_ready=0,
        most_pods=1,
    ),
    scenario(
        name="delete hook",
        set_up=with_hooks(),
        change=edit({"spec": {"replicas": 0}}),
        outsiders=hook_owner,
        pod_rule=hooks_have_their_turn,
        least_ready=0,
        most_pods=1,
    ),
    scenario(
        name="hanging pod",
        set_up=with_hanging_pod,
        change=edit({"spec": {"scaleStrategy": {"disablePVCReuse": True}}}),
        outsiders=clear_pod_once_it_owns_its_pvc,
        least_ready=0,
        most_pods=1,
        pvcs_that_may_go=pvcs_of_departed_pods,
    ),
    scenario(
        name="truncation",
        set_up=with_history,
        change=edit({"spec": {"revisionHistoryLimit": 0}}),
        least_ready=0,
        most_pods=0,
    ),
    scenario(
        name="history truncate",
        set_up=with_history,
        change=lambda stage: None,
        command="history truncate web --keep 0",
        may_give_up=True,
        least_ready=0,
        most_pods=0,
    ),
]
