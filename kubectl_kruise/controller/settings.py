"""What the user decides about a run of the loop."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Settings:
    concurrency: int = 16
    # Set for a single shot: no workload gets more passes than this, and what is refused is not tried again.
    most_passes: int | None = None

    @property
    def is_single_shot(self) -> bool:
        return self.most_passes is not None
