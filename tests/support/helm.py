"""The real Helm, fetched from conda-forge on first use."""

import yaml

from kubectl_kruise.sandbox.programs import fetch_once
from tests.support import plugin

MAJOR_VERSIONS = (3, 4)


def find_helms():
    """Each major version's program."""
    return {
        major: fetch_once(f"helm-{major}", f"Helm {major}", [f"kubernetes-helm={major}"], ["helm"]) / "helm"
        for major in MAJOR_VERSIONS
    }


class Helm:
    """One major version, pointed at a test's cluster and namespace."""

    def __init__(self, program, cluster):
        self._program = program
        self._cluster = cluster

    def __call__(self, *arguments, check=True):
        """Run `helm ...`, given one command line or its words."""
        __tracebackhide__ = True
        home = self._cluster.directory / ".helm"
        folders = {f"HELM_{name}_HOME": str(home / name.lower()) for name in ("CACHE", "CONFIG", "DATA")}
        extra = {**folders, "KUBECACHEDIR": str(home / "kube"), "HELM_NAMESPACE": self._cluster.namespace}
        env = plugin.environment(self._program, self._cluster.kubeconfig, extra)
        command = [str(self._program), *plugin.words(arguments)]
        return plugin.run(command, env=env, cwd=self._cluster.directory, check=check)

    def chart(self, release, objects):
        """Write a chart that renders exactly these objects, in place of the release's last one. Returns its folder."""
        folder = self._cluster.directory / "charts" / release
        (folder / "templates").mkdir(parents=True, exist_ok=True)
        (folder / "Chart.yaml").write_text(yaml.safe_dump({"apiVersion": "v2", "name": release, "version": "1.0.0"}))
        (folder / "templates" / "all.yaml").write_text(yaml.safe_dump_all(objects))
        return folder

    def template(self, release, objects):
        return self("template", release, self.chart(release, objects)).stdout

    def upgrade(self, release, objects, *flags, check=True):
        """Install or upgrade the release, so that it holds these objects."""
        __tracebackhide__ = True
        return self("upgrade", "--install", release, self.chart(release, objects), *flags, check=check)
