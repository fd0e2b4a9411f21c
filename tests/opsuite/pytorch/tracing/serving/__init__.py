"""Serving ops with references as their owners write them, and CPU imitations of sound and faulty kernels for each."""

from tests.opsuite.pytorch.tracing.serving import attention, layers, products, quantisation, routing

OPS = [op for family in (layers, attention, products, quantisation, routing) for op in family.OPS]
