"""The legacy `oidc` auth provider. Its tokens are secret, so no error quotes them or the issuer's reply."""

import base64
import math
import ssl
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress

import orjson

from kubectl_kruise.kube.connection import OidcUser
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.kubeconfig_files import KubeconfigEntry, edit_user
from kubectl_kruise.kube.network_faults import NETWORK_ERRORS, NetworkFault
from kubectl_kruise.model.resources import Json

# As in kubectl, a token is refreshed this long before it expires.
_MARGIN = 10
# On a machine whose clock is wrong every token looks expired, and each refresh may rotate the refresh token.
_SHORTEST_LIFETIME = 10
_TIMEOUT = 30
# {"exp":0}. The library refreshes only a token that is present and looks expired to it.
_EXPIRED_TOKEN = "e30.eyJleHAiOjB9.e30"
_LOG_IN = "log in again, or switch to an exec credential plugin"


def id_token(user: OidcUser) -> tuple[str, float]:
    """A token, and the seconds for which it can be used. New tokens are saved in the kubeconfig for kubectl."""
    token = user.config.text("id-token")
    if _lifetime(token) <= 0:
        # Read again and under the lock: a refresh token may work only once, and another process may have used it.
        with edit_user(user.config.file, user.name) as stored:
            config = stored.child("auth-provider").child("config")
            if _lifetime(config.text("id-token")) <= 0:
                config.fields.update(_refreshed(config))
        token = config.text("id-token")
    return token, max(_lifetime(token), _SHORTEST_LIFETIME)


def _lifetime(token: str) -> float:
    """A token that does not tell its expiry is left for the server to judge."""
    with suppress(ValueError, LookupError, TypeError):
        return float(orjson.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"]) - _MARGIN - time.time()
    return math.inf if token else 0


def _refreshed(config: KubeconfigEntry) -> Json:
    settings = {key: config.text(key) for key in ("idp-issuer-url", "client-id", "refresh-token")}
    if missing := next((key for key, value in settings.items() if not value), None):
        raise KubeError(
            f"kubeconfig {config.file}: the oidc id-token has expired or is missing, and there is no {missing}",
            remedy=_LOG_IN,
        )
    if not settings["idp-issuer-url"].startswith("https://"):
        raise config.invalid("idp-issuer-url", "must be an https URL")
    settings["idp-issuer-url"] = settings["idp-issuer-url"].rstrip("/")
    settings |= {"client-secret": config.text("client-secret"), "id-token": _EXPIRED_TOKEN, **_authority(config)}

    # The library sets no timeout on its requests, so it gets a thread that can be left behind.
    done: Future[str] = Future()
    threading.Thread(target=lambda: done.set_result(_ask_issuer(settings)), daemon=True).start()
    problem = done.result() if wait([done], _TIMEOUT).done else f"no answer in {_TIMEOUT} s"
    if problem:
        raise KubeError(f"cannot refresh the oidc token at {settings['idp-issuer-url']}: {problem}", remedy=_LOG_IN)
    return {key: settings[key] for key in ("id-token", "refresh-token")}


def _authority(config: KubeconfigEntry) -> dict[str, str]:
    """Always one, since the library does not verify an issuer for which it is given none."""
    import certifi

    key = "idp-certificate-authority"
    if data := config.data(f"{key}-data"):
        return {f"{key}-data": base64.b64encode(data).decode()}
    return {key: config.text(key) or ssl.get_default_verify_paths().cafile or certifi.where()}


def _ask_issuer(settings: dict[str, str]) -> str:
    """Puts the new tokens into `settings`, or says what went wrong."""
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    kubeconfig = {
        "contexts": [{"name": "oidc", "context": {"cluster": "oidc", "user": "oidc"}}],
        "clusters": [{"name": "oidc", "cluster": {}}],
        "users": [{"name": "oidc", "user": {"auth-provider": {"name": "oidc", "config": settings}}}],
    }
    try:
        KubeConfigLoader(kubeconfig, active_context="oidc").load_and_set(Configuration())
    except NETWORK_ERRORS as error:
        return NetworkFault(error, sent=False).cause
    except Exception:  # It passes on whatever its own libraries make of a refusal or a malformed reply.
        return "the issuer gave no new id-token"
    is_new = isinstance(settings["id-token"], str) and settings["id-token"] not in ("", _EXPIRED_TOKEN)
    return "" if is_new else "the issuer gave no new id-token"
