"""What a runner says about one of its backends."""

from dataclasses import dataclass

from opsuite.results import DeviceKind, Json, Result, Status

NO_GPU = "no GPU"


@dataclass(frozen=True)
class BackendInfo:
    name: str
    device: str
    device_kind: DeviceKind
    missing: str | None  # why this machine cannot run it
    ops: list[str]
    env: dict[str, str]

    def result(self, case: Json, status: Status, reason: str, seed: int) -> Result:
        """A result for a case that gave none of its own."""
        return Result(
            case=case,
            backend=self.name,
            device=self.device,
            device_kind=self.device_kind,
            status=status,
            reason=reason,
            seed=seed,
            env=self.env,
        )
