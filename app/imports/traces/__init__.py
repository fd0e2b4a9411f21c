"""PyTorch profiler traces, read without PyTorch and in memory that does not grow with the file.

`stream` turns the file into events, `timeline` gives each piece of GPU work to one operator call, `operators` turns a
recorded call into what `opsuite.pytorch.capture` maps, and `trace` joins them. `suite` writes a suite file.
"""
