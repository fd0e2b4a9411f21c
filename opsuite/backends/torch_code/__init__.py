"""Each forward op as a PyTorch call, a module per family. Gradients come from autograd and need no entry."""

from opsuite.backends.torch_code.call import TorchCall
from opsuite.spec.op import gather

CALLS: dict[str, TorchCall] = {op: call for calls in gather(__name__, "CALLS").values() for op, call in calls.items()}
