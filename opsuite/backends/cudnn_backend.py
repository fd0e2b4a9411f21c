"""`cudnn`: NVIDIA's cuDNN on CuPy memory. What cuDNN cannot do is unsupported; nothing stands in for it."""

from opsuite.backend import LibraryBackend

backend = LibraryBackend("cudnn", arrays="cupy")
