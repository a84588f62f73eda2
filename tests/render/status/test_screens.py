import io

import pytest

from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.render.status.changes import Changes
from kubectl_kruise.render.status.document import status_json
from kubectl_kruise.render.status.live import frame
from kubectl_kruise.render.status.text import status_text
from kubectl_kruise.render.style import Style, visible_length
from tests.diagnose.stories import STORIES, hold_stories, ownership_stories, pvc_stories, setups, terminating_stories
from tests.support.evidence import LONG, event, report_of, running
from tests.support.manifests import cloneset, new_image
from tests.support.world import played_once

NARROW = Style(width=80)


def screen(world, style=NARROW, **options):
    return f"\n{status_text(report_of(world, after=LONG), style, **options)}\n"


@played_once
def crowd():
    world = running(replicas=100, pvcs=True, updateStrategy={"type": "InPlaceIfPossible", "maxUnavailable": 5})
    world.edit(new_image("crashing:2"))
    world.settle()
    return world


def several():
    world = running()
    for name in ("api", "cache", "queue"):
        world.add(cloneset(name, replicas=1, image="never-ready:1" if name == "queue" else "shop:1"))
    world.settle()
    workloads = sorted(world.snapshot.all(type(world.workload)), key=lambda each: each.name)
    return examine(workloads, world.snapshot, world.context)


def test_a_healthy_workload_shows_each_pod_and_pvc():
    expected = """
✔ Healthy  cloneset/web in default: 2 of 2 pods available, 2 updated

NAME                        STATUS           AGE  DETAIL
revision #1 web-758f98df4f  update, current  10m  shop:1
├─ pod web-g4lt4            ✔ Ready          10m  node-1
│  └─ PVC data-web-g4lt4    ✔ Bound          10m  1Gi
└─ pod web-m9fzk            ✔ Ready          10m  node-2
   └─ PVC data-web-m9fzk    ✔ Bound          10m  1Gi
"""
    assert screen(running(replicas=2, pvcs=True)) == expected


def test_a_canary_is_held():
    expected = """
‖ Held  cloneset/web in default: 5 of 5 pods available, 3 updated

● info partition-holds
  partition 40% of 5 keeps 2 pods old
  Next: Nothing is wrong if this is intended. Lower the partition to go on.
    # See what changed in the template. Destroys nothing.
    kubectl kruise history diff cloneset/web -n default
    # Update the rest. Restarts the old pods.
    kubectl patch clonesets.apps.kruise.io web --type=merge -p '{"spec":{"updateStrategy":{"partition":0}}}' -n default
  More: kubectl kruise explain partition-holds

NAME                        STATUS   AGE  DETAIL
revision #2 web-5db847f946  update   10m  shop:2
├─ pod web-7gfdk            ✔ Ready  10m  node-1
├─ pod web-9h6t4            ✔ Ready  10m  node-1
└─ pod web-n8m72            ✔ Ready  10m  node-1
revision #1 web-758f98df4f  current  10m  shop:1
├─ pod web-g4lt4            ✔ Ready  10m  node-1
└─ pod web-m9fzk            ✔ Ready  10m  node-2
"""
    assert screen(hold_stories.canary()) == expected


def test_a_large_workload_folds_its_pods():
    expected = """
✖ Stuck  cloneset/web in default: 95 of 100 pods available, 5 updated

✖ error new-pods-unhealthy
  5 pods (web-25dwt, web-27xrg, web-2dwrp and 2 more) have not been ready for
  10m (since 2027-01-15T08:00:00Z), at revision web-6f479d9bfc
  - container app is in CrashLoopBackOff, last exit 1 (Error)
  - 95 pods to update, but maxUnavailable is 5, and 95 of 100 pods are
    available; pod web-2t6dl is next
  Next: Read the container's last log to see why it ends. It began with this
        revision. Fix or revert the template.
    # See its events. Destroys nothing.
    kubectl describe pod web-25dwt -n default
    # See why it last exited. Destroys nothing.
    kubectl logs web-25dwt -c app -n default
    # See what changed in the template. Destroys nothing.
    kubectl kruise history diff cloneset/web -n default
    # Go back to revision 1, whose pods are ready. DESTROYS the new pods that
    # are not updated in place, with their PVCs.
    kubectl kruise rollout undo cloneset/web --to-revision=1 -n default
  More: kubectl kruise explain new-pods-unhealthy

NAME                        STATUS              AGE  DETAIL
revision #2 web-6f479d9bfc  update              10m  crashing:2
├─ pod web-25dwt            ✖ CrashLoopBackOff  10m  node-1, 2 restarts
│  └─ PVC data-web-25dwt    ✔ Bound             10m  1Gi
├─ pod web-27xrg            ✖ CrashLoopBackOff  10m  node-2, 2 restarts
│  └─ PVC data-web-27xrg    ✔ Bound             10m  1Gi
├─ pod web-2dwrp            ✖ CrashLoopBackOff  10m  node-3, 2 restarts
│  └─ PVC data-web-2dwrp    ✔ Bound             10m  1Gi
└─ 2 more pods              ✖ CrashLoopBackOff       2 PVCs
revision #1 web-758f98df4f  current             10m  shop:1
└─ 95 pods                  ✔ Ready                  95 PVCs
"""
    assert screen(crowd()) == expected


def test_a_pvc_without_a_pod_is_shown():
    expected = """
✔ Healthy  cloneset/web in default: 2 of 2 pods available, 2 updated

▲ warning pvc-leftover
  PVC data-web-fmtxm has no pod, though no replica is missing
  - data-web-fmtxm: 1Gi, no volume bound, 10m old
  Next: With PVC reuse on, the next new pod gets this data. Delete a PVC only if
        nobody needs it.
    # Delete. DESTROYS the data in PVC data-web-fmtxm, unless the reclaim policy
    # is Retain.
    kubectl delete pvc data-web-fmtxm -n default
  More: kubectl kruise explain pvc-leftover

NAME                        STATUS           AGE  DETAIL
revision #1 web-758f98df4f  update, current  10m  shop:1
├─ pod web-g4lt4            ✔ Ready          10m  node-2
│  └─ PVC data-web-g4lt4    ✔ Bound          10m  1Gi
└─ pod web-m9fzk            ✔ Ready          10m  node-3
   └─ PVC data-web-m9fzk    ✔ Bound          10m  1Gi
PVCs without a pod
└─ PVC data-web-fmtxm       ✔ Bound          10m  1Gi
"""
    assert screen(pvc_stories.pvc_of_a_replica_that_is_no_longer_wanted()) == expected


def test_a_pod_without_an_owner_is_shown_in_ascii():
    expected = """
+ Healthy  cloneset/web in default: 3 of 3 pods available, 3 updated

! warning orphaned-pods
  pod web-fmtxm has no owner, and will never be updated
  - runs one of the workload's revisions, under other labels
  Next: Confirm that it was not set aside for debugging, then delete it. Check
        its PVCs separately.
    # Delete. DESTROYS pod web-fmtxm and any PVCs that only it keeps.
    kubectl delete pod web-fmtxm -n default
  More: kubectl kruise explain orphaned-pods

NAME                        STATUS           AGE  DETAIL
revision #1 web-758f98df4f  update, current  10m  shop:1
|- pod web-27mtk            + Ready          10m  node-1
|- pod web-g4lt4            + Ready          10m  node-2
`- pod web-m9fzk            + Ready          10m  node-3
pods without an owner
`- pod web-fmtxm            + Ready          10m  node-1
"""
    assert screen(ownership_stories.relabelled_pod(), Style(is_ascii=True, width=80)) == expected


def test_what_could_not_be_read_is_named():
    expected = """
? Unknown  cloneset/web in default: 1 of 1 pod available, 1 updated; its PVCs could not be read

NAME                        STATUS           AGE  DETAIL
revision #1 web-758f98df4f  update, current  10m  shop:1
└─ pod web-m9fzk            ✔ Ready          10m  node-1
   └─ PVC data-web-m9fzk    ? Unknown

? unknown could not be read, so not checked
  - persistentvolumeclaims: forbidden
"""
    assert screen(setups.unreadable(running(replicas=1, pvcs=True), PVC)) == expected


def test_among_many_workloads_only_the_unsettled_are_written_out():
    expected = """
4 workloads: 1 Progressing, 3 Healthy

VERDICT        WORKLOAD        AVAILABLE  UPDATED  FINDINGS
◌ Progressing  cloneset/queue  0/1        1/1
✔ Healthy      cloneset/api    1/1        1/1
✔ Healthy      cloneset/cache  1/1        1/1
✔ Healthy      cloneset/web    3/3        3/3

◌ Progressing  cloneset/queue in default: 0 of 1 pod available, 1 updated

Waiting: pod queue-wnkbk: not ready

NAME                          STATUS           AGE  DETAIL
revision #1 queue-5f76cf8478  update, current  0s   never-ready:1
└─ pod queue-wnkbk            ◌ NotReady       0s   node-3
"""
    assert "\n" + status_text(several(), NARROW) + "\n" == expected


def test_the_live_frame_has_bars_and_leaves_out_remedies_for_room():
    expected = """
✖ Stuck  cloneset/web in default: 2 of 3 pods available, 2 updated
  updated    ██████████████████████████░░░░░░░░░░░░░░  2/3
  available  ██████████████████████████░░░░░░░░░░░░░░  2/3

✖ error terminating-finalizer
  pod web-fmtxm has been Terminating for 9m30s (since 2027-01-15T08:00:30Z),
  held by finalizer example.com/stuck
  - example.com/stuck is not one of spec.lifecycle's hooks
  - ties up PVC data-web-fmtxm
  - blocks 1 replica: a replacement needs the same name

✖ error pod-name-held
  1 replica cannot be created while pod web-fmtxm holds its name
  - the replacement must reuse PVC data-web-fmtxm
  - the holder is Terminating

NAME                        STATUS           AGE  DETAIL
revision #1 web-758f98df4f  update, current  10m  shop:1
├─ pod web-fmtxm            ✖ Terminating    10m  node-1, overdue 9m30s
│  └─ PVC data-web-fmtxm    ✔ Bound          10m  1Gi
└─ 2 pods                   ✔ Ready               2 PVCs

2027-01-15T08:10:00Z  remedies: run without -w  Ctrl-C stops
"""
    assert (
        "\n"
        + "\n".join(frame(report_of(terminating_stories.finalizer_with_reused_pvcs(), after=LONG), NARROW, 24))
        + "\n"
        == expected
    )


def test_wide_lists_every_pod():
    world = crowd()
    text = screen(world, is_wide=True)
    assert all(f"pod {pod.name} " in text for pod in world.pods)


@pytest.mark.parametrize(("width", "height"), [(160, 50), (80, 24), (40, 8), (10, 2)])
def test_a_frame_fits_the_terminal(width, height):
    lines = frame(
        report_of(terminating_stories.finalizer_with_reuse_off(), after=LONG), Style(True, width=width), height
    )
    assert len(lines) <= height
    assert max(map(visible_length, lines)) <= width
    assert not any("kubectl" in line and line.endswith("…") for line in lines)


@pytest.mark.parametrize("story", [story for story, codes, _ in STORIES if codes])
def test_every_finding_renders_in_ascii_and_as_json(story):
    report = report_of(story(), after=LONG)
    assert status_text(report, Style(is_ascii=True)).isascii()
    document = status_json(report)
    for finding in (*document["findings"], *document["workloads"][0]["findings"]):
        assert finding["severity"] in ("error", "warning", "info")
        assert all(isinstance(finding[key], str) and finding[key] for key in ("code", "message", "remedy"))
        assert all("/" in name for name in finding["objects"])


def test_text_from_the_cluster_stays_text():
    hostile = "x\x1b[2J\n\u202e'; reboot #"
    world = running(image=f"unpullable{hostile}")
    world.snapshot.put(event(world.pods[0], hostile, hostile, world.now))
    world.delete(world.set_finalizers(world.pods[1], hostile))
    report = report_of(world, after=LONG)
    for lines in (screen(world, Style()).splitlines(), frame(report, Style(width=500), 99), Changes().lines(report)):
        assert any("reboot" in line for line in lines)
        assert all(line.isprintable() for line in lines)
    assert """'"'"'; reboot""" in screen(world, Style())


def test_appended_lines_tell_only_what_changed():
    world, changes = terminating_stories.finalizer_without_pvcs(), Changes()
    assert len(changes.lines(report_of(world, after=LONG))) == 2
    assert changes.lines(report_of(world, after=LONG + 60)) == []
    world.set_finalizers(next(pod for pod in world.all_pods if pod.is_deleting))
    assert changes.lines(report_of(world, after=LONG + 60)) == [
        "2027-01-15T08:11:00Z default/cloneset/web: Healthy, 3 of 3 pods available, 3 updated",
        "2027-01-15T08:11:00Z default/cloneset/web: cleared terminating-finalizer",
    ]


@pytest.mark.parametrize(
    ("is_terminal", "no_color", "encoding", "expected"),
    [
        (True, "", "utf-8", (True, False)),
        (True, "1", "utf-8", (False, False)),
        (False, "", "utf-8", (False, False)),
        (True, "", "latin-1", (True, True)),
    ],
)
def test_colour_and_glyphs_follow_the_device(monkeypatch, is_terminal, no_color, encoding, expected):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    stream.isatty = lambda: is_terminal
    style = Style.of(stream)
    assert (style.has_colour, style.is_ascii) == expected
    assert ("\x1b" in screen(running(), style)) == style.has_colour
