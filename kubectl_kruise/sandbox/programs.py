"""Finding the control plane's programs, and fetching them the first time."""

import asyncio
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kubectl_kruise.common.errors import UserError

KUBERNETES_VERSION = "1.34"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")

_PACKAGES = (f"kubernetes-server={KUBERNETES_VERSION}", f"kubernetes-client={KUBERNETES_VERSION}", "etcd")
_BRING_YOUR_OWN = f"set KUBEBUILDER_ASSETS to a folder that holds {', '.join(PROGRAMS)}"


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kubectl-kruise"


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Take turns with other processes. The lock is on the folder itself, so it leaves no file behind."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def find_programs(report: Callable[[str], None] = lambda line: None) -> dict[str, Path]:
    """Each program from KUBEBUILDER_ASSETS if it is there, and otherwise from our cache."""
    found = {}
    if assets := os.environ.get("KUBEBUILDER_ASSETS"):
        if not Path(assets).is_dir():
            raise UserError(f"KUBEBUILDER_ASSETS is {assets}, which is not a folder", remedy="correct it or unset it")
        found = {name: Path(assets, name).absolute() for name in PROGRAMS if shutil.which(name, path=assets)}
    if len(found) == len(PROGRAMS):
        return found
    title = f"etcd and Kubernetes {KUBERNETES_VERSION}"
    fetched = fetch_once(f"kubernetes-{KUBERNETES_VERSION}", title, _PACKAGES, PROGRAMS, report)
    return {name: found.get(name, fetched / name) for name in PROGRAMS}


def fetch_once(
    folder: str,
    title: str,
    packages: Sequence[str],
    programs: Sequence[str],
    report: Callable[[str], None] = lambda line: None,
) -> Path:
    """Where `programs` are, once conda-forge's `packages` are installed in this folder of our cache."""
    prefix = cache_directory().absolute() / folder
    # Written last, so an interrupted fetch is never mistaken for a whole one.
    complete = prefix / "complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with locked(prefix.parent):
        if not (complete.exists() and all((prefix / "bin" / name).exists() for name in programs)):
            report(f"Fetching {title} from conda-forge into {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(prefix, title, packages))
            complete.touch()
    return prefix / "bin"


async def _install(prefix: Path, title: str, packages: Sequence[str]) -> None:
    import rattler
    from rattler.exceptions import SolverError

    try:
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, target_prefix=prefix, show_progress=False)
    except SolverError as error:
        raise UserError(f"conda-forge has no {title} for this platform", remedy=_BRING_YOUR_OWN) from error
    except Exception as error:  # rattler's errors share no base class.
        cause = " ".join(str(error).split())
        raise UserError(
            f"cannot fetch the sandbox's programs from conda-forge: {cause}",
            remedy=f"check the network and try again, or {_BRING_YOUR_OWN}",
        ) from error
