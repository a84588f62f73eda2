"""Which server to talk to and as whom, and the flags that have a say in it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kubectl_kruise.kube.kubeconfig_files import KubeconfigEntry


@dataclass(frozen=True)
class ConnectionFlags:
    """kubectl's connection flags, under their own names. Empty means not given."""

    kubeconfig: str = ""
    context: str = ""
    cluster: str = ""
    user: str = ""
    namespace: str = ""
    server: str = ""
    certificate_authority: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    client_certificate: str = ""
    client_key: str = ""
    token: str = field(default="", repr=False)
    username: str = ""
    password: str = field(default="", repr=False)
    as_user: str = ""
    as_groups: tuple[str, ...] = ()
    as_uid: str = ""
    request_timeout: float = 0
    disable_compression: bool = False
    cache_dir: str = ""


@dataclass(frozen=True)
class Endpoint:
    server: str
    authority: bytes = field(default=b"", repr=False)
    insecure: bool = False
    tls_server_name: str = ""
    proxy_url: str = field(default="", repr=False)
    disable_compression: bool = False
    exec_config: object = field(default=None, repr=False)


@dataclass(frozen=True)
class OidcUser:
    name: str
    config: "KubeconfigEntry"


@dataclass(frozen=True, repr=False)
class UserCredentials:
    token: str = ""
    token_file: str = ""
    username: str = ""
    password: str = ""
    certificate: bytes = b""
    key: bytes = b""
    exec_plugin: "KubeconfigEntry | None" = None
    oidc: OidcUser | None = None


@dataclass(frozen=True)
class Impersonation:
    user: str = ""
    uid: str = ""
    groups: tuple[str, ...] = ()
    extra: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Connection:
    endpoint: Endpoint
    identity: UserCredentials
    impersonation: Impersonation
    namespace: str
