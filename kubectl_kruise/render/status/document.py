"""`status -o json`. Fields may be added, but none may be renamed or removed."""

from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.inventory import PodEntry, RevisionEntry
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.render.findings import finding_json


def status_json(report: Report) -> Json:
    return {
        "time": format_time(report.now),
        "workloads": [_workload(each) for each in report.workloads],
        "resources": [_resource(each) for each in report.resources],
        "findings": [finding_json(finding) for finding in report.findings],
        "unknown": [{"resource": name, "reason": str(why)} for name, why in report.unknown.items()],
    }


def _resource(report: WorkloadReport) -> Json:
    return {
        "kind": report.workload.resource.kind,
        "namespace": report.workload.namespace,
        "name": report.workload.name,
        "verdict": report.verdict.value,
        "summary": report.summary.reason,
        "findings": [finding_json(finding) for finding in report.findings],
    }


def _workload(report: WorkloadReport) -> Json:
    workload, replica_status, inventory = report.workload, report.replica_status, report.inventory
    available = replica_status.available if replica_status else frozenset()
    pods = [_pod(pod, entry.name, available, is_owned=True) for entry in inventory.revisions for pod in entry.pods]
    pods += [_pod(each, each.pod.revision_label, frozenset(), is_owned=False) for each in inventory.ownerless]
    return {
        "kind": workload.resource.kind,
        "apiVersion": workload.served.api_version,
        "namespace": workload.namespace,
        "name": workload.name,
        "verdict": report.verdict.value,
        "replicas": replica_status
        and {
            "desired": replica_status.desired,
            "current": len(replica_status.pods),
            "available": len(replica_status.available),
            "updated": len(replica_status.updated),
            "expectedUpdated": replica_status.expected_updated,
        },
        "reportedReplicas": report.reported and report.reported._asdict(),
        "findings": [finding_json(finding) for finding in report.findings],
        "waits": list(report.summary.waits),
        "notices": list(report.summary.notices),
        "revisions": [_revision(entry) for entry in inventory.revisions if entry.revision or entry.pods],
        "pods": pods,
        "release": None,
        "claims": [_pvc(pvc, report.facts.snapshot) for pvc in inventory.pvcs],
    } | {key: value for each in report.summary.sections for key, value in (each.json or {}).items()}


def _revision(entry: RevisionEntry) -> Json:
    number = entry.revision.number if entry.revision else None
    return {"name": entry.name, "number": number, "roles": entry.roles, "images": entry.images, "pods": len(entry.pods)}


def _pod(entry: PodEntry, revision: str, available: frozenset[str], *, is_owned: bool) -> Json:
    pod = entry.pod
    return {
        "name": pod.name,
        "revision": revision or None,
        "status": entry.state,
        "available": pod.name in available,
        "owned": is_owned,
        "node": pod.node_name or None,
        "claims": pod.pvc_names,
    }


def _pvc(pvc: PVC, snapshot: Snapshot) -> Json:
    return {
        "name": pvc.name,
        "status": "Terminating" if pvc.is_deleting else pvc.phase,
        "size": pvc.requested_size or None,
        "storageClass": pvc.storage_class or None,
        "volume": pvc.volume_name or None,
        "pods": sorted(pod.name for pod in snapshot.pods_mounting(pvc)),
    }
