import os
import signal
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.required import missing

# Sandbox modules are imported inside the fixtures, so tests that need no cluster start quickly.

CHECKOUT = Path(__file__).resolve().parent.parent
CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "resourcequota")

# They need root, and `make test-real` runs them.
collect_ignore = ["real"]
pytest.register_assert_rewrite("tests.support.kubelet_conformance")


def pytest_configure(config):
    # For fixtures that run a command before any test has a cache of its own. Nothing can be kept there.
    os.environ["KUBECACHEDIR"] = os.devnull
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        # A background job ignores Ctrl-C, and so would every command that a test interrupts.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "cluster: needs a real control plane; set for every user of `sandbox`")
    config.addinivalue_line("markers", "slow: needs no cluster, but fuzzes, plays many cases or starts processes")
    config.addinivalue_line("markers", "crds(*releases): run on these releases' official CRDs instead of ours")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "sandbox" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.cluster)


def _is_ambient(name):
    """Whether a variable could point a test at a real cluster, or send its traffic elsewhere."""
    return name.startswith("KUBERNETES_") or name.lower().endswith("_proxy")


@pytest.fixture(autouse=True)
def own_kubeconfig(tmp_path_factory, monkeypatch):
    """An empty kubeconfig and cache, so that no test can reach the developer's. `cluster` replaces the first."""
    # Not the factory's own mktemp, which lists every earlier folder to number the next.
    path = Path(tempfile.mkdtemp(prefix="kubeconfig-", dir=tmp_path_factory.getbasetemp()), "config")
    path.touch()
    monkeypatch.setenv("KUBECONFIG", str(path))
    monkeypatch.setenv("KUBECACHEDIR", str(path.with_name("cache")))
    for name in filter(_is_ambient, list(os.environ)):
        monkeypatch.delenv(name)
    return path


@pytest.fixture(scope="session")
def reference():
    """The folder of official CRDs, webhook configurations and test figures, which do not ship with the project."""
    path = Path(os.environ.get("KUBECTL_KRUISE_REFERENCE") or CHECKOUT / "../shared").resolve()
    if not (path / "crds").is_dir():
        missing("reference", "no reference material; set KUBECTL_KRUISE_REFERENCE to its folder")
    return path


@pytest.fixture(scope="session")
def programs():
    """The control plane's programs, fetched while the proxy settings are still in place."""
    from kubectl_kruise.sandbox.programs import find_programs

    return find_programs()


@pytest.fixture(scope="session")
def sandbox(programs, tmp_path_factory):
    from kubectl_kruise.sandbox.control_plane import Sandbox

    with Sandbox(tmp_path_factory.mktemp("sandbox"), controllers=CONTROLLERS, crds=True) as running:
        yield running


@pytest.fixture(scope="session")
def installed_crds(sandbox):
    from tests.support.crds import InstalledCrds

    return InstalledCrds(sandbox.client())


@pytest.fixture
def cluster(request, sandbox, installed_crds, own_kubeconfig, tmp_path_factory):
    """A fresh namespace on the shared sandbox, with KUBECONFIG pointing at it.

    It has our CRDs, unless the test is marked `crds("kruise-1.9.0", ...)` or parametrized with
    `parametrize("cluster", ["ours", "kruise-1.9.0"], indirect=True)`.
    """
    from tests.support.cluster import Cluster

    marker = request.node.get_closest_marker("crds")
    chosen = getattr(request, "param", marker.args if marker else ())
    releases = [name for name in ([chosen] if isinstance(chosen, str) else chosen) if name != "ours"]
    installed_crds.use([request.getfixturevalue("reference") / "crds" / name for name in releases])
    with Cluster(sandbox, installed_crds, own_kubeconfig, tmp_path_factory.mktemp("cwd")) as fresh:
        yield fresh


@pytest.fixture(scope="session")
def helm_programs():
    from tests.support.helm import find_helms

    return find_helms()


@pytest.fixture
def helm(helm_programs, cluster):
    """The real Helm by its major version: `helm[3]` and `helm[4]`."""
    from tests.support.helm import Helm

    return {major: Helm(program, cluster) for major, program in helm_programs.items()}


@pytest.fixture(scope="session")
def earlier_source(tmp_path_factory):
    from tests.support.earlier_release import unpack

    return unpack(tmp_path_factory.mktemp("earlier"))


@pytest.fixture
def earlier_release(earlier_source, cluster):
    """Runs the earlier release's own code on the test's cluster."""
    from tests.support.earlier_release import EarlierRelease

    return EarlierRelease(earlier_source, cluster)


@pytest.fixture
def proxy(cluster, tmp_path):
    """Stands in front of the cluster, records requests and injects faults."""
    from tests.support.proxy import FaultProxy

    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as running:
        yield running


@pytest.fixture
def proxied_client(proxy):
    from kubectl_kruise.kube.connecting import connect
    from kubectl_kruise.kube.connection import ConnectionFlags

    with closing(connect(ConnectionFlags(kubeconfig=str(proxy.kubeconfig)))) as client:
        yield client
