"""What the engines know of an AdvancedCronJob."""

from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Column, Deletion, Kind, Related
from kubectl_kruise.kind_api.lazy import LazyModule
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.broadcastjob.kind import BroadcastJob
from kubectl_kruise.kinds.others.kind import IMAGELISTPULLJOB
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.render.everyday.tables import name_column, size_column, text_column

status = LazyModule(f"{__package__}.status")


class AdvancedCronJob(Managed):
    resource = KINDS.resource("advancedcronjob")


class Job(Object):
    resource = Resource("batch", "v1", "jobs", "Job")


RUNS: dict[str, type[Object]] = {
    "jobTemplate": Job,
    "broadcastJobTemplate": BroadcastJob,
    "imageListPullJobTemplate": IMAGELISTPULLJOB.view,
}


def _only_with(template: str, view: type[Object], labels: str = "") -> Related:
    selector = Selector.parse(labels) if labels else Selector(())
    return Related(
        view, True, selector=lambda cron: selector if template in (cron.spec.get("template") or ()) else None
    )


_RELATED = (
    *(_only_with(template, view)._replace(is_owned=True) for template, view in RUNS.items()),
    _only_with("jobTemplate", Pod, "job-name")._replace(where=lambda cron, pod: pod.name.startswith(f"{cron.name}-")),
)


KIND = Kind(
    AdvancedCronJob,
    related=_RELATED,
    checks=(Check(status.findings, needs=()),),
    dump=(
        DumpRules(
            AdvancedCronJob,
            "spec:CronSpec status:CronStatus",
            {
                "CronSpec": "schedule timeZone concurrencyPolicy",
                "CronStatus": "type lastScheduleTime active:ObjectReference",
            },
        ),
        DumpRules(Job, "status:JobStatus", is_incidental=True),
    ),
    summarize=status.summarize,
    columns=(
        name_column(),
        text_column("SCHEDULE", "spec.schedule"),
        Column("SUSPEND", lambda item: "true" if value_at(item, "spec.paused") else "false"),
        size_column("ACTIVE", "status.active"),
        text_column("LAST SCHEDULE", "status.lastScheduleTime", absent="<none>"),
    ),
    deletion=Deletion(stops="no further job is started"),
    harms=NO_HARM,
    upgrade_rules=LazyModule(f"{__package__}.upgrade").CronJobRules,
)
