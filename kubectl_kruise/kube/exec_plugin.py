"""Runs a kubeconfig's exec credential plugin. Its output is secret, so no error quotes it."""

import base64
import math
import os
import subprocess
import time
from dataclasses import dataclass

import orjson

from kubectl_kruise.common.activity import ACTIVITIES
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.kube.connection import Endpoint
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.kubeconfig_files import KubeconfigEntry
from kubectl_kruise.model.resources import Json

_V1, _V1BETA1 = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
# Long enough for a login in a browser.
_TIMEOUT = 300
# On a machine whose clock is wrong every credential looks expired; a real expiry still shows itself as a 401.
_SHORTEST_LIFETIME = 10


@dataclass(frozen=True, repr=False)
class Issued:
    token: str
    certificate: bytes
    key: bytes
    lifetime: float


def run_plugin(plugin: KubeconfigEntry, endpoint: Endpoint) -> Issued:
    command, api_version = plugin.text("command"), plugin.text("apiVersion")
    if not command:
        raise plugin.invalid("command", "is missing")
    if api_version not in (_V1, _V1BETA1):
        raise plugin.invalid("apiVersion", f"must be {_V1} or {_V1BETA1}")
    interactive = _is_interactive(plugin)
    spec: Json = {"interactive": interactive}
    if plugin.flag("provideClusterInfo"):
        spec["cluster"] = _cluster_info(endpoint)
    name = f"credential plugin {command}"
    try:
        request = orjson.dumps({"kind": "ExecCredential", "apiVersion": api_version, "spec": spec}).decode()
        variables = {item.text("name"): item.text("value") for item in plugin.children("env")}
        # Its stderr is the user's: that is where it prompts, and explains its failures.
        with ACTIVITIES.lending_terminal():
            finished = subprocess.run(
                [plugin.path("command") if os.sep in command else command, *plugin.texts("args")],
                env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": request},
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                timeout=_TIMEOUT,
                check=False,
            )
    except OSError as error:
        hint = " ".join(plugin.text("installHint").split())
        raise KubeError(f"cannot run {name}: {error.strerror}", remedy=hint or "install it, or check PATH") from None
    except (ValueError, TypeError):
        raise plugin.invalid("env", "or args cannot be passed to a program") from None
    except subprocess.TimeoutExpired:
        raise KubeError(f"{name} gave no answer in {_TIMEOUT} s", remedy="run it by hand to see why") from None
    if finished.returncode:
        raise KubeError(f"{name} failed with exit status {finished.returncode}", remedy="log in again")
    return _read_answer(finished.stdout, api_version, name)


def _is_interactive(plugin: KubeconfigEntry) -> bool:
    mode = plugin.text("interactiveMode") or ("IfAvailable" if plugin.text("apiVersion") == _V1BETA1 else "")
    if mode not in ("Never", "IfAvailable", "Always"):
        raise plugin.invalid("interactiveMode", "must be Never, IfAvailable or Always")
    if mode == "Always" and not os.isatty(0):
        raise KubeError(f"credential plugin {plugin.text('command')} needs a terminal", remedy="run this in one")
    return mode != "Never" and os.isatty(0)


def _cluster_info(endpoint: Endpoint) -> Json:
    info = {
        "server": endpoint.server,
        "tls-server-name": endpoint.tls_server_name,
        "insecure-skip-tls-verify": endpoint.insecure,
        "certificate-authority-data": base64.b64encode(endpoint.authority).decode(),
        "proxy-url": endpoint.proxy_url,
        "disable-compression": endpoint.disable_compression,
        "config": endpoint.exec_config,
    }
    return {key: value for key, value in info.items() if value}


def _read_answer(output: bytes, api_version: str, name: str) -> Issued:
    def unusable(problem: str) -> KubeError:
        return KubeError(f"{name} {problem}", remedy="check its version and its arguments in the kubeconfig")

    try:
        answer = orjson.loads(output)
    except orjson.JSONDecodeError:
        answer = None
    if not isinstance(answer, dict) or not isinstance(status := answer.get("status"), dict):
        raise unusable("did not print an ExecCredential with a status")
    if answer.get("apiVersion") != api_version:
        raise unusable(f"did not answer in {api_version}")
    token, certificate, key = (status.get(field) or "" for field in ("token", "clientCertificateData", "clientKeyData"))
    if not all(isinstance(value, str) for value in (token, certificate, key)) or not (token or certificate):
        raise unusable("returned neither a token nor a certificate")
    if bool(certificate) != bool(key):
        raise unusable("returned only one of a certificate and its key")
    expiry = parse_time(status.get("expirationTimestamp"))
    lifetime = math.inf if expiry is None else max(expiry - time.time(), _SHORTEST_LIFETIME)
    return Issued(token, certificate.encode(), key.encode(), lifetime)
