"""Ops whose reference is a PyTorch function, the tracing that bounds their error, and `capture`."""
