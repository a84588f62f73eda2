"""Forecasts random edits, applies them with the real tools, and compares each verdict with what then happened."""

import json
import random
from collections import Counter
from itertools import count

import yaml

from kubectl_kruise.kinds import registry
from kubectl_kruise.model.resources import PODS, PVCS
from kubectl_kruise.source.forecast import workload_view
from tests.support.random_edits import KINDS, Edited
from tests.support.watching import is_staying

RELEASE = "shop"
# The program, and its flags.
WAYS = {
    "kubectl": ("kubectl", []),
    "server-side": ("kubectl", ["--server-side", "--force-conflicts"]),
    "argo-cd": ("kubectl", ["--server-side", "--force-conflicts", "--field-manager=argocd-controller"]),
    "helm-3": (3, []),
    "helm-4": (4, ["--force-conflicts"]),
    "helm-4-client-side": (4, ["--server-side=false"]),
}
_READ_EVERYTHING = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
_HARMS = ("data-loss", "recreate")


class Trial:
    """`counts` is by (who asked, what became of the verdict), and `wrong` describes each that is not allowed."""

    def __init__(self, cluster, helm, way, seed, *, size=6):
        self.cluster, self.way, self.size = cluster, way, size
        program, self._flags = WAYS[way]
        self._helm = helm.get(program)
        self._chance = random.Random(f"{way} {seed}")
        self._numbers = count()
        self._reader = cluster.user(_READ_EVERYTHING)
        self._workloads = []
        self._edited_by_hand = set()
        self.counts, self.wrong = Counter(), []

    def play_round(self):
        self._fill_up()
        self._edit_by_hand()
        before = {each.name: self._members(each.name) for each in self._workloads}
        earlier = {each.name: each.manifest for each in self._workloads}
        if self._helm and self._chance.random() < 0.6:
            self._workloads.remove(self._chance.choice(self._workloads))
        for each in self._workloads:
            each.edit(self._chance)
        verdicts = self._verdicts()
        self._apply()
        now = {each.name: each.manifest for each in self._workloads}
        for name, members in before.items():
            happened = _harms(members, self._members(name))
            for asker, by_name in verdicts.items():
                outcome = self._judge(asker, name, by_name[name], happened)
                self.counts[asker, outcome] += 1
                if outcome in ("harmful, passed", "harmless, failed"):
                    self.wrong.append((asker, outcome, happened, by_name[name], earlier[name], now.get(name)))

    def settle(self):
        self.cluster.kruise("reconcile --until-settled --timeout=180s")

    def _fill_up(self):
        kinds = Counter(KINDS * (self.size // len(KINDS)))
        missing = [*(kinds - Counter(each.kind for each in self._workloads)).elements()]
        self._workloads += [Edited.at_random(kind, f"w{next(self._numbers)}", self._chance) for kind in missing]
        if missing:
            self._apply()

    def _edit_by_hand(self):
        chosen = [each for each in self._workloads if self._chance.random() < 0.15]
        for each in chosen:
            self.cluster.patch(
                workload_view(each.manifest, registry.KINDS).resource, each.name, each.patch_by_hand(self._chance)
            )
            self._edited_by_hand.add(each.name)
        if chosen:
            self._wait_for_rest()

    def _apply(self):
        manifests = [each.manifest for each in self._workloads]
        if self._helm:
            self._helm.upgrade(RELEASE, manifests, *self._flags)
        else:
            self.cluster.kubectl(["apply", "-f", "-", *self._flags], input=yaml.safe_dump_all(manifests))
        self._wait_for_rest()

    def _wait_for_rest(self):
        self.settle()
        self.cluster.eventually(self._is_collected)

    def _is_collected(self):
        items = [*self.cluster.list(PODS), *self.cluster.list(PVCS)]
        owners = {each.name for each in self._workloads} | {item["metadata"]["name"] for item in items}
        references = (ref for item in items for ref in item["metadata"].get("ownerReferences", ()))
        return all(map(is_staying, items)) and all(ref["name"] in owners for ref in references)

    def _members(self, name):
        return [{item["metadata"]["uid"] for item in self.cluster.list(kind, f"app={name}")} for kind in (PODS, PVCS)]

    def _verdicts(self):
        manifests = [each.manifest for each in self._workloads]
        text = self._helm.template(RELEASE, manifests) if self._helm else yaml.safe_dump_all(manifests)
        (self.cluster.directory / "dump.yaml").write_text(self.cluster.kruise("dump").stdout)
        installed = []
        if self._helm and self._edited_by_hand:
            (self.cluster.directory / "installed.yaml").write_text(self._helm(f"get manifest {RELEASE}").stdout)
            installed = ["--helm-manifest=installed.yaml"]
        return {
            "full rights": self._plan(text, installed),
            "read-only": self._plan(text, [], kubeconfig=self._reader),
            "dump": self._plan(text, ["--state=dump.yaml"]),
        }

    def _plan(self, text, flags, **options):
        flags = [*flags, *([f"--helm-release={RELEASE}"] if self._helm else ())]
        command = ["plan", "-f", "-", "-o", "json", *(f"--fail-on={harm}" for harm in _HARMS), *flags]
        result = self.cluster.kruise(command, input=text, check=False, **options)
        assert result.returncode in (0, 2), result.stderr
        verdicts = {each["name"]: _Verdict(each) for each in json.loads(result.stdout)["workloads"]}
        assert (result.returncode == 2) == any(each.found | each.open for each in verdicts.values()), result.stderr
        return verdicts

    def _judge(self, asker, name, verdict, happened):
        if happened - verdict.found - verdict.open:
            return "harmful, passed"
        if verdict.found | verdict.open == happened:
            return "harmful, failed" if happened else "harmless, passed"
        # Only Helm's Secret tells whether the chart, too, sets what was edited by hand. A dump hides values.
        is_in_secret = self._helm and name in self._edited_by_hand and asker != "full rights"
        is_masked = asker == "dump" and not verdict.found - happened
        return "could not be ruled out" if is_in_secret or is_masked else "harmless, failed"


class _Verdict:
    def __init__(self, forecast):
        self._forecast = forecast
        recreates = forecast["recreated"] or forecast["recreatedAfterStall"]
        self.found = {
            harm for harm, is_found in zip(_HARMS, (forecast["losesData"], recreates), strict=True) if is_found
        }
        self.open = set(forecast["cannotRuleOut"])

    def __repr__(self):
        return json.dumps(self._forecast)


def _harms(before, after):
    (pods, pvcs), (pods_after, pvcs_after) = before, after
    # A pod is recreated if one goes and another comes.
    found = (pvcs - pvcs_after, pods - pods_after and pods_after - pods)
    return {harm for harm, is_found in zip(_HARMS, found, strict=True) if is_found}
