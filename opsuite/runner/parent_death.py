"""No runner outlives its parent, however the parent ends."""

import fcntl
import os
import signal
import sys


def die_with_parent(pipe: int, group: int | None = None) -> None:
    """Have the kernel kill a process group, by default this one, when the parent's end of the pipe closes.

    A watching thread could not do it: a hung kernel may hold the interpreter's lock.
    """
    if sys.platform == "linux":
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETOWN, -(group or os.getpgrp()))
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
