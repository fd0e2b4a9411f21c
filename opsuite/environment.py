"""What a result records about the machine and the libraries that gave it."""

import socket

import numpy as np

from opsuite.devices.base import Device
from opsuite.timing.telemetry import monitor_for
from opsuite.version import __version__


def environment(device: Device | None) -> dict[str, str]:
    env = {"host": socket.gethostname(), "opwatch": __version__, "numpy": np.__version__}
    env |= device.env if device else {}
    if (monitor := monitor_for(env.get("gpu_uuid"))) and monitor.driver:
        env["driver"] = monitor.driver
    return env
