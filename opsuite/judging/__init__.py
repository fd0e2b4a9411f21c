"""Deciding whether a kernel is right. docs/correctness.md explains how."""
