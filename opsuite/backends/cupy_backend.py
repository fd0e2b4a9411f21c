"""`cupy`: CUDA kernels of our own, cuBLAS for matrices, and the array code on the GPU for the rest."""

from opsuite.backends import cupy_matmul
from opsuite.backends.array_code import add_array_code
from opsuite.backends.backend import LibraryBackend, op_names
from opsuite.backends.cuda_kernels import add_cuda_kernels

backend = LibraryBackend("cupy", arrays="cupy")
add_cuda_kernels(backend)
backend.planner(*cupy_matmul.OPS)(cupy_matmul.plan)
add_array_code(backend, except_for=op_names(backend))
