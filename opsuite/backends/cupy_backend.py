"""`cupy`: the array code on the GPU."""

from opsuite.backend import LibraryBackend
from opsuite.backends.array_code import add_array_code

backend = LibraryBackend("cupy", arrays="cupy")
add_array_code(backend)
