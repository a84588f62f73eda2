"""Several objects on one screen, and as a comment."""

from kubectl_kruise.common.patches import patched
from tests.support.manifests import cloneset, new_image
from tests.support.world import World

QUIET, MOVING = cloneset("quiet"), cloneset("moving", updateStrategy={"type": "InPlaceIfPossible"})
LOSING = cloneset("losing", pvcs=True)
CHANGES = [QUIET, patched(MOVING, new_image("shop:2")), patched(LOSING, new_image("shop:2"))]


def test_one_total_and_one_table_come_first_and_the_worst_leads(gate):
    world = World.running(QUIET, MOVING, LOSING)
    lines = gate(world.snapshot, CHANGES).out.splitlines()
    assert [" ".join(line.split()).replace(f" {world.workload.namespace} ", " NS ") for line in lines[:6]] == [
        "✖ Loses data 3 objects: 3 PVCs deleted, 3 pods recreated, 3 pods updated in place",
        "",
        "VERDICT NAMESPACE NAME CHANGE",
        "✖ Loses data NS cloneset/losing 3 pods recreated, 3 PVCs deleted",
        "✔ In place NS cloneset/moving 3 pods updated in place",
        "✔ No change NS cloneset/quiet no pod is touched",
    ]


def test_markdown_keeps_foreign_text_from_becoming_markup(gate):
    text = "</pre><img src=x>|[a](b) `c` @all\n# d"
    foreign = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": text, "metadata": {"name": text}}
    result = gate(World.running(QUIET, MOVING, LOSING).snapshot, [*CHANGES, foreign], "-o markdown --fail-on data-loss")
    rows = [line for line in result.out.splitlines() if line.startswith("|")]
    assert (result.status, result.out.startswith("### ✖ Loses data: 4 objects")) == (2, True)
    assert [row.count("|") for row in rows] == [5] * 6
    assert not any(markup in result.out for markup in ("<img", "[a]", "`", "@all", "\n# d"))
    assert result.out.count("<pre>") == result.out.count("</pre>")


def test_markdown_fits_in_one_comment(gate):
    kinds = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "ImagePullJob"}
    jobs = [kinds | {"metadata": {"name": f"job-{number}"}} for number in range(400)]
    comment = gate(World.running(QUIET).snapshot, jobs, "-o markdown").out
    assert (len(comment) < 65536, "did not fit" in comment) == (True, True)
