"""Searching an op's cases for failures, and shrinking them. docs/explore.md explains how."""
