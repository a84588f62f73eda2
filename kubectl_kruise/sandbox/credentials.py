"""The sandbox's keys, certificates and kubeconfigs, all created new for each sandbox."""

import json
import secrets
from base64 import b64encode
from pathlib import Path

import trustme

from kubectl_kruise.model.resources import Json

LOOPBACK = "127.0.0.1"
CONTEXT = "kruise-sandbox"


def create_credentials(state: Path) -> str:
    """Write all that the servers need, and return the administrator's token."""
    # etcd has an authority of its own, or any user's certificate would open it.
    for authority_name, holder in (("ca", "apiserver"), ("etcd-ca", "etcd")):
        authority = trustme.CA()
        leaf = authority.issue_cert(LOOPBACK, "localhost")
        write_private(state / f"{authority_name}.crt", authority.cert_pem.bytes())
        write_private(state / f"{authority_name}.key", authority.private_key_pem.bytes())
        write_private(state / f"{holder}.crt", leaf.cert_chain_pems[0].bytes())
        write_private(state / f"{holder}.key", leaf.private_key_pem.bytes())
    write_private(state / "service-accounts.key", trustme.CA().private_key_pem.bytes())
    token = secrets.token_urlsafe(32)
    write_private(state / "tokens.csv", f"{token},admin,admin,system:masters\n".encode())
    return token


def certificate_user(state: Path, name: str, group: str) -> Json:
    """A kubeconfig `user` entry that signs in with a client certificate."""
    authority = trustme.CA.from_pem((state / "ca.crt").read_bytes(), (state / "ca.key").read_bytes())
    leaf = authority.issue_cert("client.invalid", common_name=name, organization_name=group)
    return {
        "client-certificate-data": b64encode(leaf.cert_chain_pems[0].bytes()).decode(),
        "client-key-data": b64encode(leaf.private_key_pem.bytes()).decode(),
    }


def write_kubeconfig(path: Path, state: Path, server: str, user: Json, namespace: str) -> None:
    authority = b64encode((state / "ca.crt").read_bytes()).decode()
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "clusters": [{"name": CONTEXT, "cluster": {"server": server, "certificate-authority-data": authority}}],
        "users": [{"name": CONTEXT, "user": user}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT, "namespace": namespace}}],
    }
    write_private(path, json.dumps(config, indent=2).encode())


def write_private(path: Path, content: bytes) -> None:
    path.touch(mode=0o600)
    path.write_bytes(content)
