"""What the engines know of an ImagePullJob."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Column, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.others.kind import NODEIMAGE
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.places import value_at
from kubectl_kruise.render.everyday.tables import count_columns, name_column

status = LazyModule(f"{__package__}.status")

NODE_IMAGES = Related(
    NODEIMAGE.view,
    is_optional=True,
    selector=status.node_images_selector,
    where=lambda job, node: bool(status.unfinished(job, node)),
)


class ImagePullJob(Managed):
    resource = KINDS.resource("imagepulljob")


KIND = Kind(
    ImagePullJob,
    related=(NODE_IMAGES,),
    checks=(Check(status.findings, needs=()),),
    acts_on=status.workloads_of,
    dump=(
        DumpRules(
            ImagePullJob, "spec:PullSpec status:JobStatus", {"PullSpec": "image parallelism completionPolicy:Strategy"}
        ),
        DumpRules(
            NODE_IMAGES.view,
            "spec:NodeImages status:NodeImages",
            {
                "NodeImages": "images:ByImage imageStatuses:ByImage",
                "ByImage": "*:ImageTags",
                "ImageTags": "+JobStatus tags:ImageTags tag createdAt ownerReferences:ObjectReference",
            },
        ),
    ),
    summarize=status.summarize,
    columns=(
        name_column(),
        Column("PHASE", lambda item: "Completed" if value_at(item, "status.completionTime") else "Running"),
        *count_columns(COMPLETED="succeeded", FAILED="failed", TOTAL="desired"),
    ),
    harms=NO_HARM,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").PullJobRules,
)
