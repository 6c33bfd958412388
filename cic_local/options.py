"""The choices that shape a caption, whatever the models."""

from __future__ import annotations

import math
from typing import Literal

from pydantic import Field, field_validator

from cic_local.config import Calibration, Settings
from cic_local.records import Method

# How far each named threshold lies from the profile's own, in log-odds.
THRESHOLDS = {"cautious": 1.0, "balanced": 0.0, "bold": -1.0}


class Options(Settings):
    method: Method = "grounded"
    threshold: float | str = "balanced"
    style: Literal["caption", "alt"] = "caption"
    gender_neutral: bool = False
    seed: int = Field(0, ge=0, lt=2**31)

    @field_validator("threshold")
    @classmethod
    def _named_or_a_probability(cls, value: float | str) -> float | str:
        if str(value).lower() in THRESHOLDS:
            return str(value).lower()
        try:
            if 0 <= float(value) <= 1:
                return float(value)
        except ValueError:
            pass
        raise ValueError(f"give {', '.join(THRESHOLDS)} or a number from 0 to 1")

    def least_confidence(self, calibration: Calibration) -> float:
        if isinstance(self.threshold, float):
            return self.threshold
        odds = calibration.threshold * math.exp(THRESHOLDS[str(self.threshold)])
        return odds / (odds + 1 - calibration.threshold)
