"""The families that pages fold ops into."""

from opsuite.ops import OPS

OTHER = "other"  # plugins' ops, and other tools' benchmarks


def family_of(op: str) -> str:
    return OPS[op].family if op in OPS else OTHER


def built_in_ops(family: str) -> list[str]:
    return [name for name in OPS if family_of(name) == family]
