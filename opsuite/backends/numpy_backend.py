"""`numpy`: the array code on the CPU, for machines without a GPU."""

from opsuite.backend import LibraryBackend
from opsuite.backends.array_code import add_array_code

backend = LibraryBackend("numpy", arrays="numpy")
add_array_code(backend)
