"""Threads apart from the server's shared pool, for work that must not wait for the rest or hold it up."""

from dataclasses import dataclass, field

from anyio import CapacityLimiter

from app.rules.limits import MIB


@dataclass(frozen=True)
class Lanes:
    """A request that waits for its lane holds no thread and no connection to the database."""

    health: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
    small_imports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
    large_imports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))  # so their memory never adds up

    def for_import(self, size: int) -> CapacityLimiter:
        return self.large_imports if size > 8 * MIB else self.small_imports
