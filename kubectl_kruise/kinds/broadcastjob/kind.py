"""What the engines know of a BroadcastJob."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.traces import WITH_RANDOM_END, Traces
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.render.everyday.tables import count_columns, name_column

status = LazyModule(f"{__package__}.status")


class BroadcastJob(Managed):
    resource = KINDS.resource("broadcastjob")


KIND = Kind(
    BroadcastJob,
    related=(Related(Pod, is_owned=True),),
    checks=(Check(status.findings, needs=()),),
    dump=(
        DumpRules(
            BroadcastJob,
            "spec:BroadcastJobSpec status:JobStatus",
            {
                "BroadcastJobSpec": "parallelism completionPolicy:Strategy failurePolicy:Strategy",
                "JobStatus": """+Status name startTime completionTime failedNodes containerRecreateStates:JobStatus
                    failedImageStatuses:JobStatus""",
            },
        ),
    ),
    summarize=status.summarize,
    columns=(name_column(), *count_columns(DESIRED="desired", ACTIVE="active", SUCCEEDED="succeeded", FAILED="failed")),
    traces=Traces(WITH_RANDOM_END),
    harms=NO_HARM,
    upgrade_rules=LazyModule("kubectl_kruise.preflight.upgrade.rules").MovedToBeta,
)
