"""Watching one more call of a kernel, after its timing, for the memory that it holds and for what it does."""
