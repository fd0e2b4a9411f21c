"""Measuring how long a kernel takes. docs/design/timing.md explains how."""
