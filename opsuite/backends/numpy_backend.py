"""`numpy`: the array code on the CPU, for machines without a GPU."""

from opsuite.backends.array_code import add_array_code
from opsuite.backends.backend import LibraryBackend

backend = LibraryBackend("numpy", arrays="numpy")
add_array_code(backend)
