"""From one call of an operator to its cases. `capture` and the reader of traces both ask here; it needs no PyTorch."""

from dataclasses import dataclass

from opsuite.cases.case import Case
from opsuite.pytorch.capture.calls import Detail, OperatorCall, Unmappable
from opsuite.pytorch.capture.fitting import Proposal, fit
from opsuite.pytorch.capture.operators import IN_PLACE, MAPPERS


@dataclass(frozen=True)
class Mapped:
    cases: list[Case]
    includes: list[Case]  # earlier calls' cases, whose work these cases include
    left_out: list[str]

    @property
    def is_whole(self) -> bool:
        """Whether the cases compute the call's outputs, and not only a part of them."""
        return all(isinstance(phrase, Detail) for phrase in self.left_out)


def map_call(call: OperatorCall) -> Mapped:
    """The cases that describe one call. Raises Unmappable if there are none."""
    if call.refusal:
        raise Unmappable(call.refusal)
    try:
        parts = list(MAPPERS[call.operator](*call.outputs, **dict(call.arguments)))
        fitted = [(part.calls, *fit(part)) for part in parts if isinstance(part, Proposal)]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        # Another release of PyTorch, another library's operator of that name, or an edited trace.
        raise Unmappable("opwatch does not recognise its arguments") from None
    left_out = [*(part for part in parts if isinstance(part, str)), *call.assumed]
    if call.operator.endswith("_"):
        left_out.append(IN_PLACE)
    if misplaced := dict.fromkeys(name for calls, _, names in fitted if calls > 0 for name in names):
        left_out.append(Detail(f"the strides or alignment of {', '.join(misplaced)}"))
    return Mapped(
        cases=[case for calls, case, _ in fitted if calls > 0],
        includes=[case for calls, case, _ in fitted if calls < 0],
        left_out=left_out,
    )
