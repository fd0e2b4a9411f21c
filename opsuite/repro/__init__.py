"""Reproduction bundles: a script, its data and a report, for an upstream tracker. docs/explore.md is the manual."""

from opsuite.repro.bundle import Bundle, check_bundle, make_bundle
from opsuite.repro.errors import NoBundle
from opsuite.repro.history import History

__all__ = ["Bundle", "History", "NoBundle", "check_bundle", "make_bundle"]
