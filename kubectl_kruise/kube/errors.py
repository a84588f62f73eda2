"""What can go wrong with a request. The class tells the caller whether anything may have been written."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.unknown import WhyUnknown


class KubeError(UserError):
    """Any failure to use the cluster, a bad kubeconfig included."""

    @property
    def why_unknown(self) -> WhyUnknown:
        """For `Snapshot.unknown`, when this stopped a read."""
        return WhyUnknown(self)


class Unreachable(KubeError):
    """No usable answer came, and nothing was applied."""


class UnknownOutcome(KubeError):
    """A write that may or may not have landed: look it up, never repeat it blindly."""


class ApiError(KubeError):
    """The server answered and refused, so nothing was applied."""

    def __init__(
        self,
        message: str,
        *,
        remedy: str = "",
        status: int = 0,
        reason: str = "",
        server_message: str = "",
        details: Json | None = None,
    ) -> None:
        super().__init__(message, remedy=remedy)
        self.status = status
        self.reason = reason
        self.server_message = server_message
        self.details = details or {}


class NotFound(ApiError):
    """The object, its namespace or its whole resource type is absent."""


class Conflict(ApiError):
    """A UID or resourceVersion precondition no longer holds."""


class AlreadyExists(Conflict):
    """The name is taken."""


class Forbidden(ApiError):
    """Refused by RBAC, a quota or a policy."""

    missing_right = ""

    @property
    def why_unknown(self) -> WhyUnknown:
        why = WhyUnknown(self)
        why.is_forbidden, why.missing_right = True, self.missing_right
        return why

    @property
    def is_missing_right(self) -> bool:
        return 'is forbidden: User "' in self.server_message or self.server_message.startswith('forbidden: User "')

    @property
    def is_namespace_terminating(self) -> bool:
        causes = self.details.get("causes") or ()
        return any(isinstance(each, dict) and each.get("reason") == "NamespaceTerminating" for each in causes)


class Unauthorized(ApiError):
    """The credentials were rejected, and no fresher ones were to be had."""


class Invalid(ApiError):
    """The request is malformed, fails validation, or holds a JSON Patch test that does not pass."""


class Expired(ApiError):
    """The resource version or continue token is older than what the server keeps."""


class WebhookUnreachable(ApiError):
    """An admission webhook did not answer, so the write was refused."""
