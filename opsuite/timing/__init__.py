"""Measuring how long a kernel takes. docs/performance.md explains how."""
