"""Who sets a part of a workload. A remedy goes to that owner, which would undo or be bypassed by a direct edit."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.model.pod import Pod


class Part(Enum):
    # The partition, or the pause.
    HOLD = auto()
    TEMPLATE = auto()
    CONTAINER = auto()
    # The rule by which one pod's node is chosen.
    PLACEMENT = auto()
    # All of the spec, so that no direct edit lasts.
    SPEC = auto()


class Owner(NamedTuple):
    # Such as `rollout/web`.
    name: str
    # These take the place of a check's own advice, and of its commands that would edit that part.
    advice: str
    commands: Sequence[Command] = ()
    # The command line that takes back its last change to that part.
    undo: str = ""
    # The pods for which it has a finding of its own on that part. No other check need name them.
    explains: Collection[Pod] = ()
