"""Dumps on disk, and commands that read them."""

import json
from pathlib import Path

from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.targets import selection_in_dump
from kubectl_kruise.formats.manifests import read_documents
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.source.from_dump import open_dump

SAMPLE = Path(__file__).resolve().parent.parent / "data" / "dump-format-1.yaml"


def sample():
    """A fresh copy of the sample's List."""
    return read_documents(str(SAMPLE))[0]


def plain_list(objects):
    """What `kubectl get -o json` gives for these views or JSON objects."""
    items = [json.loads(json.dumps(getattr(each, "raw", each))) for each in objects]
    return {"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}, "items": items}


def saved(folder, document, name="dump.json"):
    (folder / name).write_text(json.dumps(document))
    return str(folder / name)


def opened(path, *target, namespace=None, all_namespaces=False, selector="", **options):
    session = Session()
    if namespace:
        session.record("--namespace", namespace)
    return open_dump(KINDS, str(path), selection_in_dump(session, target, all_namespaces, selector), **options)


def first(document, kind):
    return next(item for item in document["items"] if item["kind"] == kind)


def decisions(dump):
    """What the planner would do and wait for, in terms that hold no env value."""
    plans = [plan(workload, dump.snapshot, dump.context) for workload in dump.workloads]
    return [
        *((action.verb.value, str(action.target), action.reason) for each in plans for action in each.actions),
        *(wait.reason for each in plans for wait in each.waits),
        *(notice.message for each in plans for notice in each.notices),
    ]
