"""What a kernel can be timed against."""

from collections.abc import Collection

from opsuite.cases.case import suggest
from opsuite.errors import InputError
from opsuite.spec.schema import brief

REFERENCE, COMPILED, NO_BASELINE = "reference", "torch.compile", "none"
BASELINE_HELP = (
    f"Time each kernel in turns with this: another backend, {REFERENCE}, {COMPILED} of the reference, or "
    f"{NO_BASELINE}. By default a torch_op is timed with its reference."
)


def check_baseline(baseline: str | None, backends: Collection[str]) -> None:
    """Raise InputError unless it is None, one of these backends, or one of the three other names."""
    known = [REFERENCE, COMPILED, NO_BASELINE, *backends]
    if baseline is not None and baseline not in known:
        choices = f"must be a backend, {REFERENCE}, {COMPILED} or {NO_BASELINE}"
        raise InputError("baseline", f"{choices}, not {brief(baseline)}{suggest(baseline, known)}")
