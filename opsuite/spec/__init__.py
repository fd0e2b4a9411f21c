"""The records that describe an op, its tensors and a backend's plan for it. `ops/` fills them in."""
