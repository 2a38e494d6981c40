"""What our cost should be, beside the cost of other work."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpeedAtLeast:
    times: float

    def measured(self, ours, other):
        return f"{other.seconds / ours.seconds:.1f}x the speed"

    def is_met(self, ours, other):
        return other.seconds >= self.times * ours.seconds

    def __str__(self):
        return f"{self.times:g}x at least"


@dataclass(frozen=True)
class TimeAtMost:
    times: float

    def measured(self, ours, other):
        return f"{ours.seconds / other.seconds:.2f}x the time"

    def is_met(self, ours, other):
        return ours.seconds <= self.times * other.seconds

    def __str__(self):
        return f"{self.times:g}x at most"


@dataclass(frozen=True)
class ExtraSecondsAtMost:
    seconds: float

    def measured(self, ours, other):
        return f"{ours.seconds - other.seconds:.2f} s more"

    def is_met(self, ours, other):
        return ours.seconds - other.seconds <= self.seconds

    def __str__(self):
        return f"{self.seconds:g} s more at most"


@dataclass(frozen=True)
class MemoryAtMost:
    share: float

    def measured(self, ours, other):
        return f"{ours.megabytes / other.megabytes:.0%} of the memory"

    def is_met(self, ours, other):
        return ours.megabytes <= self.share * other.megabytes

    def __str__(self):
        return f"{self.share:.0%} at most"


@dataclass(frozen=True)
class MegabytesAtMost:
    megabytes: int

    def measured(self, ours, _):
        return f"{ours.megabytes:,.0f} MB"

    def is_met(self, ours, _):
        return ours.megabytes <= self.megabytes

    def __str__(self):
        return f"{self.megabytes:,} MB at most"
