"""The enums that alerts use: what can be wrong with a series, how a problem ends, and an alert's states."""

from enum import StrEnum


class AlertKind(StrEnum):
    CORRECTNESS = "correctness"
    PERFORMANCE = "performance"
    COVERAGE = "coverage"
    NODE = "node"
    OUTPUT = "output"


class Symptom(StrEnum):
    WRONG = "wrong"
    FLAKY = "flaky"
    SLOWER = "slower"
    MORE_MEMORY = "more_memory"
    SLOWER_LAUNCH = "slower_launch"
    UNSTABLE = "unstable"
    METHOD_CHANGED = "method_changed"
    NOT_RUN = "not_run"
    VANISHED = "vanished"
    NOTHING_RAN = "nothing_ran"
    SCHEDULE = "schedule"
    FAULTY_NODE = "faulty_node"
    DISTURBED_NODE = "disturbed_node"
    SLOW_NODE = "slow_node"
    OUTPUT_CHANGED = "output_changed"
    NONDETERMINISTIC = "nondeterministic"

    @property
    def kind(self) -> AlertKind:
        match self:
            case Symptom.WRONG | Symptom.FLAKY:
                return AlertKind.CORRECTNESS
            case Symptom.NOT_RUN | Symptom.VANISHED | Symptom.NOTHING_RAN | Symptom.SCHEDULE:
                return AlertKind.COVERAGE
            case Symptom.FAULTY_NODE | Symptom.DISTURBED_NODE | Symptom.SLOW_NODE:
                return AlertKind.NODE
            case Symptom.OUTPUT_CHANGED | Symptom.NONDETERMINISTIC:
                return AlertKind.OUTPUT
            case _:
                return AlertKind.PERFORMANCE

    @property
    def can_be_accepted(self) -> bool:
        """Whether it can become the new normal. A slower driver can, but a wrong result or a broken GPU cannot."""
        return self is Symptom.SLOW_NODE or self.kind not in (AlertKind.CORRECTNESS, AlertKind.NODE)


class Ending(StrEnum):
    """Why a problem is over."""

    RECOVERED = "recovered"
    NODE_RECOVERED = "node_recovered"  # the slow machine is normal again, although this series is still slow
    SUPERSEDED = "superseded"  # by another symptom, as when a flaky case begins to fail every time
    NOISE = "noise"  # re-measurements refuted it, so it was never reported
    UNTRACKED = "untracked"
    REMOVED = "removed"  # the case was removed from its stored suite
    NOT_OFFERED = "not_offered"  # a variant that its backend no longer has
    DROPPED = "dropped"  # someone accepted that its case no longer runs
    ARCHIVED = "archived"
    WITHDRAWN = "withdrawn"  # only in databases from before problems were derived: its results had ceased to count


class AlertState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    ACCEPTED = "accepted"
    RESOLVED = "resolved"

    @property
    def active(self) -> bool:
        return self in (AlertState.OPEN, AlertState.ACKNOWLEDGED)


class Occasion(StrEnum):
    """Why a snapshot of a problem was taken."""

    ANNOUNCED = "announced"
    TRIAGED = "triaged"  # its state was set, or it was muted
    NOTED = "noted"


class Flag(StrEnum):
    """A mark on a timing, which records something about it besides its value."""

    # These two are derived from the series' own history.
    UNUSUAL = "unusual"  # above the noise band, in a run of several backends
    YOUNG_STEP = "young_step"  # slow ever since a recent upgrade
    # These two are derived from the flags above, across many series.
    SLOW_RUN = "slow_run"
    SHARED_STEP = "shared_step"
    # It was not measured again, because re-measurements had just confirmed the same slowdown.
    CONFIRMED = "confirmed"
    # The gate measured it again, and found it slower than its own track's baseline.
    BLOCKED = "blocked"
