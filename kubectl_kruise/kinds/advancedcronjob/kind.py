"""What the engines know of an AdvancedCronJob."""

from kubectl_kruise.edits.dotted import value_at
from kubectl_kruise.kind_api.dump_rules import DumpRules
from kubectl_kruise.kind_api.kind import Check, Column, Deletion, Kind
from kubectl_kruise.kind_api.unknown import NO_HARM
from kubectl_kruise.kinds.advancedcronjob import status
from kubectl_kruise.kinds.advancedcronjob.view import AdvancedCronJob, Job
from kubectl_kruise.render.everyday.tables import name_column, size_column, text_column

KIND = Kind(
    AdvancedCronJob,
    related=status.RELATED,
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
    upgrade_rules=f"{__package__}.upgrade:CronJobRules",
)
