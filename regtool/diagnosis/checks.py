"""A fault of training or of the data, with its evidence and its fix."""

from dataclasses import dataclass, field, replace
from typing import Any

from regtool.diagnosis.evidence import Probe


@dataclass(frozen=True)
class Check:
    code: str
    message: str
    fix: str
    undermines: bool = False  # the verdict, so it is shown first
    set: dict[str, Any] = field(default_factory=dict)  # the fix, where settings make it

    def after(self, probe: Probe | None) -> Check:
        """Without its fix, if the probe trained that and it did not help."""
        tried = [own for own in probe.remedies if own.set and own.set.items() <= self.set.items()] if probe else []
        if not tried or any(own.helps for own in tried):
            return self
        return replace(self, fix="The probe tried the usual fix, and showed no gain.", undermines=False, set={})
