"""Separate thread pools for work that must neither wait for the server's shared pool nor block it."""

from dataclasses import dataclass, field

from anyio import CapacityLimiter

from app.rules.limits import MIB


@dataclass(frozen=True)
class Lanes:
    """The limiter of each pool. A request that waits for one holds no thread and no database connection."""

    health: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
    small_imports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
    large_imports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))  # one at a time, to bound memory

    def for_import(self, size: int) -> CapacityLimiter:
        return self.large_imports if size > 8 * MIB else self.small_imports
