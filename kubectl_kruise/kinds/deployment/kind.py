"""What the engines know of a Deployment: only that a release may act on it."""

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kinds.deployment.view import Deployment

KIND = Kind(Deployment, None)
