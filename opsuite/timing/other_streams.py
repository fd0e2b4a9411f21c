"""Whether a launch leaves work on other streams, where the timed stream's events do not see it."""

import statistics

from opsuite.spec.plan import Launch
from opsuite.timing.events import EventPair, Reset, timer_of
from opsuite.timing.fence import Fence
from opsuite.timing.stream import Stream

# A smaller difference is noise. The noise is larger without a hold, since readings then include the host's work.
LEAST_SHARE, LEAST_HELD_S, LEAST_UNHELD_S = 0.03, 2e-6, 10e-6
VOTES = 3


def leaves_work_behind(launch: Launch, reset: Reset, stream: Stream, fence: Fence) -> bool:
    """Whether a fence lengthens the launch by more than the fence's own cost, in three of five trials."""
    fenced = EventPair(stream, cold_l2=False, fence=fence)
    fenced.read(launch, reset)  # finds out whether this launch can be held
    plain = EventPair(stream, cold_l2=False, holds=fenced.holds)
    cost_s = statistics.median(fenced.read(_nothing) - plain.read(_nothing) for _ in range(2 * VOTES - 1))
    least_s = (LEAST_HELD_S if fenced.holds else LEAST_UNHELD_S) + 2 * timer_of(stream).tick_s
    votes = {True: 0, False: 0}
    while max(votes.values()) < VOTES:
        own_s = plain.read(launch, reset)
        fence.join()  # or what this launch left behind would run on into the next reading
        votes[fenced.read(launch, reset) - cost_s > own_s * (1 + LEAST_SHARE) + least_s] += 1
    return votes[True] == VOTES


def _nothing() -> None:
    pass
