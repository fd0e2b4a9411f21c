"""Ending processes that must not go on: a runner whose parent has died, and a kernel's forked copy."""

import fcntl
import os
import signal
import sys
import traceback


def die_with_parent(pipe: int, group: int | None = None) -> None:
    """Have the kernel kill a process group, by default this one, when the parent's end of the pipe closes.

    A watching thread could not do it: a hung kernel may hold the interpreter's lock.
    """
    if sys.platform == "linux":
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETOWN, -(group or os.getpgrp()))
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


# A kernel may fork, but its copy of the process must not go on as a second runner.


_RUNNER = os.getpid()


def end_forks_that_return() -> None:
    os.register_at_fork(after_in_child=_exit_on_return)


def exit_if_forked() -> None:
    """Exit if this process is a fork of the runner. This catches forks made in C, which skip Python's hooks."""
    if os.getpid() != _RUNNER:
        os._exit(0)


def _exit_on_return() -> None:
    """Make the forked child exit when it returns to our code. Only the child is traced, so timing is unaffected."""
    for frame, _line in traceback.walk_stack(sys._getframe(1)):
        if frame.f_globals.get("__name__", "").startswith("opsuite."):
            frame.f_trace, frame.f_trace_opcodes = lambda *_: os._exit(0), True
    sys.settrace(lambda *_: None)
