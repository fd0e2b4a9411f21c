"""A GPU's streams, events and graphs, as bookkeeping. No test that uses this says anything of a real GPU."""

import math
import random

from opsuite.devices.host import HostDevice

TICK_S = 1.024e-6


class SimulatedStream:
    """A host and a GPU with clocks of their own. Work starts when it is queued, or when the work before it ends.

    `phase` says where between two ticks of the events' timer things happen. "random": anywhere. "idle": an idle GPU
    takes up work on a tick, so that every sample is alike. "locked": the start event itself always falls on a tick.
    """

    def __init__(self, tick_s=0.0, phase="random", noise_s=0.0, slowdown=1.0, seed=0):
        self.host = self.gpu = self.start = self.stop = self.side = 0.0
        self.tick_s, self.phase, self.noise_s, self.slowdown = tick_s, phase, noise_s, slowdown
        self.l2_is_warm, self.random, self.recording = False, random.Random(seed), None

    def queue(self, seconds, host_cost=2e-6):
        self.host += host_cost
        if self.host > self.gpu:
            self.gpu = self._next_tick(self.host) if self.phase == "idle" else self.host
        self.gpu += seconds
        return self.gpu

    def kernel(self, seconds, host_cost=5e-6, synchronises=False):
        def launch():
            noise = self.random.gauss(0, self.noise_s)
            self.queue((seconds / 2 if self.l2_is_warm else seconds) + noise, host_cost)
            self.l2_is_warm = True
            if synchronises:
                self.host = self.gpu

        return launch

    def queue_aside(self, seconds, after_main):
        """On a second stream, which waits for the main one only if asked to."""
        self.host += 2e-6
        self.side = max(self.side, self.host, self.gpu if after_main else 0) + seconds

    def flush_l2(self):
        self.queue(20e-6)
        self.l2_is_warm = False

    def hold(self, seconds):
        self.queue(seconds * self.slowdown)

    def record_start(self):
        self.start = self.queue(0)
        if self.phase == "locked":
            self.start = self.gpu = self._next_tick(self.gpu)

    def record_stop(self):
        self.stop = self.queue(0)

    def has_started(self):
        return self.host >= self.start

    def elapsed(self):
        self.host = max(self.host, self.stop)
        if self.phase == "random":
            self.host += self.random.uniform(0, self.tick_s)
        return self._stamp(self.stop) - self._stamp(self.start)

    def run(self, effect):
        """Queue a kernel that really computes: at once, or on each replay if the stream is being captured."""
        if self.recording is not None:
            self.recording.append(effect)
        else:
            effect()
            self.queue(4e-6)

    def synchronize(self):
        if self.recording is not None:
            raise RuntimeError("operation not permitted when stream is capturing")
        self.host = max(self.host, self.gpu)

    def capture(self, work):
        work()
        self.recording = recorded = []
        try:
            returned = work()
        finally:
            self.recording = None

        def replay():
            for effect in recorded:
                self.run(effect)

        return returned, replay

    def _next_tick(self, seconds):
        return math.ceil(seconds / self.tick_s) * self.tick_s

    def _stamp(self, seconds):
        return round(seconds / self.tick_s) * self.tick_s if self.tick_s else seconds


class SimulatedFence:
    COST_S = 4e-6

    def __init__(self, stream, waits_on_host=False):
        self.stream, self.waits_on_host = stream, waits_on_host

    def fork(self):
        if not self.waits_on_host:
            self.stream.side = max(self.stream.side, self.stream.queue(0))

    def join(self):
        stream = self.stream
        stream.gpu = max(stream.gpu, stream.side) + self.COST_S
        if self.waits_on_host:
            stream.host = max(stream.host, stream.gpu)


def simulated_device(monkeypatch, stream, fence=None):
    """NumPy arrays that pass for a GPU's, on this stream. It has no ceilings to measure."""
    device = HostDevice()
    device.kind = "gpu"
    device.download = lambda array, may_share=False: HostDevice.download(device, array)  # a GPU's is always a copy
    for module in ("kernel", "graphs"):
        monkeypatch.setattr(f"opsuite.timing.{module}.stream_of", lambda _: stream)
    monkeypatch.setattr("opsuite.timing.kernel.fence_of", lambda *_: fence or SimulatedFence(stream))
    monkeypatch.setattr("opsuite.evaluation.evaluate.throughput", lambda *_: None)
    return device
