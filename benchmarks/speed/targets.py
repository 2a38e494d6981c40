"""What our cost should be, beside the cost of other work."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpeedAtLeast:
    times: float

    def is_met(self, ours, other):
        return other.seconds >= self.times * ours.seconds

    def __str__(self):
        return f"{self.times:g}x the speed at least"


@dataclass(frozen=True)
class TimeAtMost:
    times: float

    def is_met(self, ours, other):
        return ours.seconds <= self.times * other.seconds

    def __str__(self):
        return f"{self.times:g}x the time at most"


@dataclass(frozen=True)
class MemoryAtMost:
    times: float

    def is_met(self, ours, other):
        return ours.megabytes <= self.times * other.megabytes

    def __str__(self):
        return f"{self.times:g}x the memory at most"
