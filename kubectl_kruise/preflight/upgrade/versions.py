"""The two managers of an upgrade, and the releases of OpenKruise whose behaviour we know."""

import re
from dataclasses import dataclass

from kubectl_kruise.common.manager_flags import version_in
from kubectl_kruise.model.manager import KruiseVersion, Manager, format_version

_LAST_PATCHES = {(1, 6): 4, (1, 7): 4, (1, 8): 4, (1, 9): 0}
_RELEASE = re.compile(r"v?\d+\.\d+(?:\.(\d{1,4}))?", re.ASCII)
_OLDEST, *_, _NEWEST = _LAST_PATCHES
KNOWN_RELEASES = f"{format_version(_OLDEST)}.0 to {format_version(_NEWEST)}.{_LAST_PATCHES[_NEWEST]}"


@dataclass(frozen=True, slots=True)
class Upgrade:
    """A downgrade is one too."""

    present: Manager
    target: Manager
    target_patch: int = 0

    @property
    def name(self) -> str:
        return f"Kruise {format_version(self.target.version)}"

    @property
    def is_first_install(self) -> bool:
        """No manager runs today, so no webhook has seen the objects."""
        return not (self.present.is_inspected or self.present.are_gates_guessed)

    def crosses(self, version: KruiseVersion) -> bool:
        """Whether only one of the two managers has what that version brought."""
        return (self.present.version >= version) != (self.target.version >= version)


def is_known(version: KruiseVersion) -> bool:
    return version in _LAST_PATCHES


def known_release(text: str) -> tuple[KruiseVersion, int] | None:
    """Its version and patch number. `1.8` means the last patch. None for a release that we have not studied."""
    version, match = version_in(text), _RELEASE.fullmatch(text)
    if not (version and match and is_known(version)):
        return None
    if text.removeprefix("v") == "1.7.5":
        # Upstream put this tag on the commit of 1.8.3.
        return version, 3
    patch = int(match[1]) if match[1] else _LAST_PATCHES[version]
    return (version, patch) if patch <= _LAST_PATCHES[version] else None
