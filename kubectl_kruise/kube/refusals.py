"""Turns the server's error replies into errors that name the thing, the cause and the next step."""

import re

import orjson

from kubectl_kruise.kube import errors
from kubectl_kruise.kube.stored_versions import ConversionFailed
from kubectl_kruise.model.resources import Json

_MISSING_RIGHT = re.compile(
    r'User "(?P<user>.*?)" cannot (?P<verb>\w+) (?:resource|path) "(?P<resource>[^"]*)"'
    r'(?: in API group "(?P<group>[^"]*)")?(?: in the namespace "(?P<namespace>[^"]*)")?'
)
_ADMISSION_REFUSAL = re.compile(r'admission webhook "[^"]*" denied the request')
# Where the server repeats what we sent, env values included: the diff of a pod's spec, a whole object that it could not
# decode, and a variable that it refuses.
_ECHOES = re.compile(
    r"\n(?:@@ |[ \xa0]+core\.PodSpec\{)[\s\S]*"
    r'|(?<=Invalid value: )"(?:\{|map\[)(?:[^"\\]|\\.)*"'
    r'|(?<=\.value: Invalid value: )"(?:[^"\\]|\\.)*"'
)
_BY_STATUS: dict[int, type[errors.ApiError]] = {
    400: errors.Invalid,
    401: errors.Unauthorized,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    410: errors.Expired,
    422: errors.Invalid,
}
_LONGEST_MESSAGE = 1000
CHECK_SERVER = "check the server address in your kubeconfig"
LOOK_IT_UP = "it may have been applied, so look before you repeat it"


def read_status(body: bytes) -> Json:
    """The `Status` in a reply, or nothing. Other bodies are never quoted: a gateway's page can echo our headers."""
    try:
        status = orjson.loads(body)
    except orjson.JSONDecodeError:
        return {}
    return status if isinstance(status, dict) and status.get("kind") == "Status" else {}


def is_conversion_failure(code: int, status: Json) -> bool:
    """It comes as 429 from the server's watch cache, which cannot fill while any object of the kind fails."""
    return (code >= 500 or code == 429) and "conversion webhook for " in str(status.get("message"))


def refusal(code: int, status: Json, action: str, *, server: str, is_write: bool = False) -> errors.KubeError:
    """The error for HTTP status `code`, met while trying to do `action` (such as "list pods")."""
    reason = str(status.get("reason") or "")
    said = _ECHOES.sub("(not shown)", str(status.get("message") or ""))
    cause = said[:_LONGEST_MESSAGE] or f"{server} answered HTTP {code}"
    kind, remedy, missing_right = _BY_STATUS.get(code, errors.ApiError), "", ""
    if is_conversion_failure(code, status):
        kind, remedy = ConversionFailed, "repair the controller that serves that webhook"
    elif code >= 500 and "failed calling webhook" in said:
        kind, remedy = errors.WebhookUnreachable, "check the pods and the Service behind that webhook"
    elif code >= 500 and is_write and not _ADMISSION_REFUSAL.search(said):
        return errors.UnknownOutcome(f"the request to {action} failed: {cause}", remedy=LOOK_IT_UP)
    elif code == 409 and reason == "AlreadyExists":
        kind = errors.AlreadyExists
    elif code == 401:
        cause, remedy = f"{server} rejected the credentials", "log in again, or choose others with --context"
    elif code == 403 and (right := _MISSING_RIGHT.search(said)):
        missing_right = _right(right)
        cause, remedy = f'forbidden for user "{right["user"]}"', f"ask an administrator for {missing_right}"
    else:
        remedy = _general_remedy(code, said)
    details = status.get("details")
    error = kind(
        f"cannot {action}: {cause}",
        remedy=remedy,
        status=code,
        reason=reason,
        server_message=said,
        details=details if isinstance(details, dict) else None,
    )
    if isinstance(error, errors.Forbidden):
        error.missing_right = missing_right
    return error


def _right(right: re.Match[str]) -> str:
    plural, slash, subresource = right["resource"].partition("/")
    resource = f"{plural}.{right['group']}{slash}{subresource}" if right["group"] else right["resource"]
    scope = f"in namespace {right['namespace']}" if right["namespace"] else "cluster-wide"
    return f"'{right['verb']}' on {resource} {scope}"


def _general_remedy(code: int, said: str) -> str:
    if code == 429:
        return "the server is overloaded, so try again later"
    if code >= 500 and not _ADMISSION_REFUSAL.search(said):
        return "check the API server's health and try again"
    return "" if said or code == 404 else CHECK_SERVER
