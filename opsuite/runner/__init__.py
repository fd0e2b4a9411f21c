"""The runner: a child process that holds CUDA and users' code, so that a crash or a hang costs one case."""

from opsuite.evaluation.evaluate import Options
from opsuite.runner.client import CallLost, Runner
from opsuite.runner.info import BackendInfo

__all__ = ["BackendInfo", "CallLost", "Options", "Runner"]
