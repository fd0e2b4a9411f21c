"""Error bounds from a reference that is a plain PyTorch function. The method is in docs/design/bounds.md.

Importing this package imports PyTorch.
"""

from opsuite.pytorch.tracing.pieces import TracedPiece, traced_pieces
from opsuite.pytorch.tracing.runs import Reference

__all__ = ["Reference", "TracedPiece", "traced_pieces"]
