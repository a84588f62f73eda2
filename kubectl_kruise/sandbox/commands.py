"""The command lines of the control plane's programs. Each names `state`, which marks the process as ours."""

from collections.abc import Sequence
from pathlib import Path

from kubectl_kruise.sandbox.credentials import LOOPBACK

# Without these, owned objects, PVCs and namespaces would never finish deleting.
BASE_CONTROLLERS = ("garbagecollector", "pvc-protection", "pv-protection", "namespace")


def etcd(state: Path, client_port: int, peer_port: int) -> list[str]:
    client, peer = (f"https://{LOOPBACK}:{port}" for port in (client_port, peer_port))
    mutual_tls = [
        flag
        for side in ("", "peer-")
        for flag in (
            f"--{side}cert-file={state}/etcd.crt",
            f"--{side}key-file={state}/etcd.key",
            f"--{side}trusted-ca-file={state}/etcd-ca.crt",
            f"--{side}client-cert-auth",
        )
    ]
    return [
        f"--data-dir={state}/etcd",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        "--unsafe-no-fsync",
        *mutual_tls,
    ]


def api_server(state: Path, port: int, etcd_port: int) -> list[str]:
    return [
        f"--bind-address={LOOPBACK}",
        f"--advertise-address={LOOPBACK}",
        f"--secure-port={port}",
        f"--tls-cert-file={state}/apiserver.crt",
        f"--tls-private-key-file={state}/apiserver.key",
        f"--etcd-servers=https://{LOOPBACK}:{etcd_port}",
        f"--etcd-cafile={state}/etcd-ca.crt",
        f"--etcd-certfile={state}/etcd.crt",
        f"--etcd-keyfile={state}/etcd.key",
        f"--client-ca-file={state}/ca.crt",
        f"--token-auth-file={state}/tokens.csv",
        "--anonymous-auth=false",
        "--authorization-mode=RBAC",
        f"--service-account-key-file={state}/service-accounts.key",
        f"--service-account-signing-key-file={state}/service-accounts.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--endpoint-reconciler-type=none",
        "--allow-privileged",
        # Both wait for controllers that do not run here.
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    ]


def controller_manager(state: Path, controllers: Sequence[str]) -> list[str]:
    return [
        f"--kubeconfig={state}/kubeconfig",
        f"--controllers={','.join(dict.fromkeys((*BASE_CONTROLLERS, *controllers)))}",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=500",
        "--kube-api-burst=1000",
    ]
