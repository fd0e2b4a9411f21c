"""Each forward op as a PyTorch call, a module per family. Gradients come from autograd and need no entry."""

from opsuite.backends.torch_code.call import Call
from opsuite.spec.op import gather

CALLS: dict[str, Call] = {op: call for calls in gather(__name__, "CALLS").values() for op, call in calls.items()}
