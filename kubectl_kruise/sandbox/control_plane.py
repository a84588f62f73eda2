"""A real control plane on loopback, kept in one private folder."""

import json
import os
import shutil
import socket
import ssl
import sys
import sysconfig
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.crds import install_crds
from kubectl_kruise.model.resources import NODES, Json
from kubectl_kruise.sandbox import commands, credentials, processes
from kubectl_kruise.sandbox.credentials import LOOPBACK
from kubectl_kruise.sandbox.nodes import new_node, set_lost
from kubectl_kruise.sandbox.programs import cache_directory, find_programs, locked

_PROCESSES = {"etcd", "kube-apiserver", "kube-controller-manager", "nodes"}
_START_SECONDS = 180
_PORT_RETRIES = 3


class _PortTaken(UserError):
    pass


class Sandbox:
    """Ends with the process that started it, even if that is killed, unless started with `detach`.

    As a context manager it starts on entry and stops on exit.
    """

    def __init__(
        self,
        directory: Path | None = None,
        *,
        nodes: int = 3,
        controllers: Sequence[str] = (),
        crds: bool = False,
        report: Callable[[str], None] = lambda line: None,
    ) -> None:
        self.directory = (directory or cache_directory() / "sandbox").resolve()
        self.kubeconfig = self.directory / "kubeconfig"
        # Its unusual name is also the proof that the folder is ours to clear.
        self.state = self.directory / "kruise-sandbox"
        self.bin = self.state / "bin"
        self._nodes = nodes
        self._controllers = controllers
        self._crds = crds
        self._report = report
        self._keeper: processes.Keeper | None = None
        self._api_server_command: list[str] = []

    def __enter__(self) -> "Sandbox":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def is_running(self) -> bool:
        return (self.state / "started").exists() and processes.running(self.state).keys() >= _PROCESSES

    @property
    def server(self) -> str:
        return f"https://{LOOPBACK}:{self._access()['port']}"

    @property
    def token(self) -> str:
        return str(self._access()["token"])

    def client(self, pool_size: int = 8) -> Client:
        """A new connection, as the administrator."""
        return connect(ConnectionFlags(kubeconfig=str(self.state / "kubeconfig")), pool_size=pool_size)

    def write_kubeconfig(
        self, path: Path, *, namespace: str = "default", user: Json | None = None, server: str = ""
    ) -> Path:
        """The administrator's, unless `user` gives other credentials. `server` may name a proxy."""
        identity = {"token": self.token} if user is None else user
        credentials.write_kubeconfig(path, self.state, server or self.server, identity, namespace)
        return path

    def certificate_user(self, name: str, group: str = "sandbox-users") -> Json:
        return credentials.certificate_user(self.state, name, group)

    def start(self, *, detach: bool = False) -> bool:
        """Returns False if it was running already. The remains of a dead sandbox are cleared first."""
        if os.pathsep in str(self.directory):
            raise UserError(f"KUBECONFIG cannot name a path with '{os.pathsep}' in it", remedy="choose another folder")
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(self.directory):
            if self.is_running:
                return False
            if not self.state.is_dir() and any(self.directory.iterdir()):
                raise UserError(f"{self.directory} is not empty and holds no sandbox", remedy="name a new folder")
            self._clear()
            try:
                self._launch_on_free_ports(find_programs(self._report))
                if detach:
                    self._own_keeper().detach()
                    self._keeper = None
            except BaseException:
                self._clear()
                raise
        return True

    def stop(self) -> bool:
        """Stop everything and delete its data. Returns False if there was no sandbox."""
        if not self.state.is_dir():
            return False
        with locked(self.directory):
            self._clear()
            with suppress(OSError):
                self.directory.rmdir()
        return True

    def set_node_lost(self, name: str, lost: bool) -> None:
        if not self.is_running:
            raise UserError(f"no sandbox is running in {self.directory}", remedy="run 'kubectl kruise sandbox up'")
        set_lost(self.client(), name, lost)

    def stop_api_server(self) -> None:
        self._own_keeper().stop("kube-apiserver")

    def restart_api_server(self) -> None:
        """Kill it, if it runs, and wait for a new one with the same address and data."""
        self._own_keeper().start("kube-apiserver", self._api_server_command)
        self._wait_until(self._api_server_is_ready, "etcd", "kube-apiserver")

    def _launch_on_free_ports(self, programs: dict[str, Path]) -> None:
        """Anything on the machine can take a port between our choosing it and its program binding it."""
        self._report("Starting etcd, kube-apiserver, kube-controller-manager and the simulated nodes")
        for _ in range(_PORT_RETRIES):
            with suppress(_PortTaken):
                return self._launch(programs)
            self._clear()
        return self._launch(programs)

    def _launch(self, programs: dict[str, Path]) -> None:
        state = self.state
        port, etcd_port, peer_port = _free_ports(3)
        self._prepare_folder(port, programs["kubectl"])
        self._keeper = keeper = processes.Keeper(state, _environment(state))
        keeper.start("etcd", [str(programs["etcd"]), *commands.etcd(state, etcd_port, peer_port)])
        self._api_server_command = [str(programs["kube-apiserver"]), *commands.api_server(state, port, etcd_port)]
        self.restart_api_server()
        keeper.start("nodes", [sys.executable, "-m", "kubectl_kruise.sandbox.simulator", str(state)])
        client = self.client()
        for number in range(1, self._nodes + 1):
            client.create(NODES, None, new_node(f"node-{number}", f"zone-{'abc'[(number - 1) % 3]}", client.now()))
        if self._crds:
            # Now, since the garbage collector looks for new kinds only every 30 seconds.
            list(install_crds(client, KINDS))
        manager = commands.controller_manager(state, self._controllers)
        keeper.start("kube-controller-manager", [str(programs["kube-controller-manager"]), *manager])
        self._wait_until(self._controllers_have_started, *_PROCESSES)
        (state / "started").touch()

    def _prepare_folder(self, port: int, kubectl: Path) -> None:
        self.state.mkdir(mode=0o700)
        token = credentials.create_credentials(self.state)
        credentials.write_private(self.state / "access.json", json.dumps({"port": port, "token": token}).encode())
        # The user may edit their copy, so the sandbox's own processes have another.
        self.write_kubeconfig(self.state / "kubeconfig")
        self.write_kubeconfig(self.kubeconfig)
        self.bin.mkdir()
        for program in (kubectl, Path(sysconfig.get_path("scripts"), "kubectl-kruise")):
            if program.exists():
                (self.bin / program.name).symlink_to(program)

    def _clear(self) -> None:
        if self._keeper:
            self._keeper.close()
            self._keeper = None
        if self.state.is_dir():
            processes.stop_all(self.state)
            self.kubeconfig.unlink(missing_ok=True)
            shutil.rmtree(self.state)

    def _wait_until(self, ready: Callable[[], bool], *needed: str) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            for name in sorted(set(needed) - processes.running(self.state).keys()):
                cause = processes.last_line(self.state / f"{name}.log")
                error = _PortTaken if "address already in use" in cause else UserError
                raise error(f"the sandbox's {name} stopped: {cause}")
            if time.monotonic() > deadline:
                raise UserError(
                    f"the sandbox was not ready after {_START_SECONDS} seconds", remedy="try again on a quieter machine"
                )
            time.sleep(0.1)

    def _api_server_is_ready(self) -> bool:
        trust = ssl.create_default_context(cafile=self.state / "ca.crt")
        with closing(HTTPSConnection(LOOPBACK, self._access()["port"], timeout=10, context=trust)) as connection:
            try:
                connection.request("GET", "/readyz", headers={"Authorization": f"Bearer {self.token}"})
                return connection.getresponse().status == 200
            except (OSError, HTTPException):
                return False

    def _controllers_have_started(self) -> bool:
        # The manager serves no port here, so its log is the only sign that it accepted its flags.
        manager_log = (self.state / "kube-controller-manager.log").read_text(errors="replace")
        return "Started controller" in manager_log and (self.state / "nodes.ready").exists()

    def _access(self) -> Json:
        access: Json = json.loads((self.state / "access.json").read_text())
        return access

    def _own_keeper(self) -> processes.Keeper:
        if self._keeper is None:
            raise RuntimeError("only a sandbox that this object started, and did not detach, can be controlled")
        return self._keeper


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def _environment(state: Path) -> dict[str, str]:
    """Ours, less whatever would configure the programs or send their traffic elsewhere."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ETCD_", "KUBE")) and not name.lower().endswith("_proxy")
    }
    # The children run in another folder, and must import this very package even if it is not installed.
    import_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return {**kept, "KUBECONFIG": str(state / "kubeconfig"), "PYTHONPATH": import_path}
