"""What the engines know of a WorkloadSpread."""

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.unknown import RECREATE
from kubectl_kruise.kinds.workloadspread.view import WorkloadSpread

KIND = Kind(WorkloadSpread, harms=RECREATE)
