"""Searching an op's cases for failures, and shrinking them. docs/design/search.md explains how."""
