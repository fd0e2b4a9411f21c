"""Deciding whether a kernel is right. docs/design/bounds.md explains how."""
