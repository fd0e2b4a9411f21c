import math
from dataclasses import replace

import pytest

from app.detection import LOOKBACK, RECENT, Change, find_changes, find_slowdowns
from tests.app.detection.histories import NOISES, eventful, levels, noisy, ramp


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e12])
def test_a_step_is_found_on_its_fifth_point_in_any_unit(unit):
    values = noisy(levels((30, unit), (5, 1.1 * unit)))
    assert find_slowdowns(values[:-1]) == []
    assert find_changes(values) == [
        Change(30, 34, "step", pytest.approx(unit, rel=0.01), pytest.approx(1.1 * unit, rel=0.01))
    ]


@pytest.mark.parametrize("clean", range(5, 11))
def test_a_short_history_alerts(clean):
    assert find_slowdowns(noisy(levels((clean, 1), (5, 1.5)), "normal 2%")) == [clean]


@pytest.mark.parametrize("length", range(1, 5))
@pytest.mark.parametrize("height", [0.1, 1.2, 100])
def test_spikes_and_bursts_are_no_change(length, height):
    for seed in range(10):
        assert find_changes(noisy(levels((30, 1), (length, height), (30, 1)), seed=seed)) == []


@pytest.mark.parametrize("neighbours", [(1.1, 1), (1, 1.1)])
def test_a_slightly_slow_neighbour_does_not_make_a_burst_a_step(neighbours):
    assert find_changes(levels((30, 1), (1, neighbours[0]), (4, 1.4), (1, neighbours[1]), (30, 1))) == []


def test_a_spike_on_a_step_changes_neither_onset_nor_level():
    (change,) = find_changes(levels((30, 1), (2, 1.2), (1, 9), (30, 1.2)))
    assert (change.onset, change.ratio) == (30, pytest.approx(1.2))


@pytest.mark.parametrize("apart", [5, 8, 15, 40, 200])
@pytest.mark.parametrize(("first", "second"), [(1.1, 1.21), (2, 2.2), (1.1, 2)])
def test_a_second_step_is_measured_from_the_first(apart, first, second):
    changes = find_changes(noisy(levels((30, 1), (apart, first), (40, second))))
    assert [change.onset for change in changes] == [30, 30 + apart]
    assert changes[1].before == pytest.approx(first, rel=0.01)


def test_an_improvement_is_a_change_but_no_slowdown():
    values = noisy(levels((30, 1), (60, 0.8)))
    assert [(change.onset, change.direction) for change in find_changes(values)] == [(30, "faster")]
    assert find_slowdowns(values) == []


def test_losing_a_settled_improvement_is_a_slowdown():
    assert find_slowdowns(noisy(levels((60, 1), (15, 0.7), (10, 0.8)))) == [75]


@pytest.mark.parametrize("spell", range(1, 11))
def test_the_end_of_a_short_fast_spell_is_no_slowdown(spell):
    assert find_slowdowns(noisy(levels((40, 1), (spell, 0.7), (150, 1)))) == []


@pytest.mark.parametrize("spell", range(1, 5))
def test_a_few_fast_first_points_are_no_baseline(spell):
    assert find_slowdowns(noisy(levels((spell, 0.5), (150, 1)))) == []


@pytest.mark.parametrize("slow", [5, 12, 60])
def test_recovery_is_no_slowdown(slow):
    assert find_slowdowns(noisy(levels((30, 1), (slow, 1.3), (150, 1)))) == [30]


@pytest.mark.parametrize("slow", [5, 12, 60])
@pytest.mark.parametrize("well", [5, 8, 30])
def test_a_relapse_is_a_new_slowdown(slow, well):
    values = noisy(levels((30, 1), (slow, 1.3), (well, 1), (40, 1.3)))
    assert find_slowdowns(values) == [30, 30 + slow + well]


@pytest.mark.parametrize("length", [40, 100, 300])
def test_a_drift_is_one_change(length):
    values = noisy(levels((40, 1)) + ramp(length, 1, 1.2) + levels((150, 1.2)))
    (change,) = find_changes(values)
    assert (change.shape, change.direction) == ("drift", "slower")
    assert 40 <= change.onset < 40 + length / 2


def test_a_drift_downwards_is_an_improvement():
    (change,) = find_changes(noisy(levels((40, 1)) + ramp(60, 1, 0.8)))
    assert (change.shape, change.direction) == ("drift", "faster")


def test_a_step_during_a_drift_is_found():
    values = noisy(levels((40, 1)) + ramp(50, 1, 1.15) + ramp(10, 1.5, 1.54))
    assert find_slowdowns(values)[1:] == [90]


def test_a_step_that_starts_unsteadily_is_found_later():
    (change,) = find_changes(levels((40, 1), (4, 1.1), (1, 1), (4, 1.1), (1, 1), (40, 1.1)))
    assert (change.onset, change.shape) == (40, "step")


@pytest.mark.parametrize(
    ("level", "min_change", "found"), [(1.04, 0.05, 0), (1.05, 0.05, 1), (1.03, 0.02, 1), (1.15, 0.2, 0)]
)
def test_the_smallest_change_that_matters_is_a_parameter(level, min_change, found):
    assert len(find_changes(levels((30, 1), (60, level)), min_change)) == found


@pytest.mark.parametrize("min_change", [0, -0.1, math.nan, math.inf])
def test_a_senseless_threshold_is_refused(min_change):
    with pytest.raises(ValueError, match="min_change"):
        find_changes([], min_change)


@pytest.mark.parametrize(
    "values", [[], [1.0], [1.0, 9.0], [3.0] * 200, [0.0] * 50, [math.nan] * 50, [1, 2] * 100, [1, 1, 2] * 70]
)
def test_degenerate_histories_have_no_changes(values):
    assert find_changes(values) == []


@pytest.mark.parametrize("unusable", [0.0, -1.0, math.nan, math.inf, -math.inf])
def test_unusable_values_are_passed_over_and_keep_their_index(unusable):
    values = levels((10, 1), (8, unusable), (10, 1), (2, 1.5), (1, unusable), (3, 1.5))
    assert [(change.onset, change.found_at) for change in find_changes(values)] == [(28, 33)]


@pytest.mark.parametrize("kind", NOISES)
def test_noise_alone_alerts_less_than_once_in_a_thousand_points(kind):
    assert len(find_slowdowns(noisy([1.0] * 20_000, kind))) <= 20


@pytest.mark.parametrize("kind", NOISES)
def test_a_doubling_is_found_in_every_kind_of_noise(kind):
    histories = [noisy(levels((50, 1), (5, 2)), kind, seed) for seed in range(40)]
    assert sum(any(abs(onset - 50) <= 2 for onset in find_slowdowns(values)) for values in histories) >= 36


@pytest.mark.parametrize("seed", range(len(NOISES)))
def test_new_points_never_revise_a_change(seed):
    values = eventful(240, seed)
    final = find_changes(values)
    assert final
    for end in range(len(values)):
        assert find_changes(values[:end]) == [change for change in final if change.found_at < end]


@pytest.mark.parametrize("seed", range(len(NOISES)))
def test_the_look_back_gives_the_same_recent_changes_as_the_whole_history(seed):
    values = eventful(4000, seed)
    whole = find_changes(values)
    assert whole
    for end in range(LOOKBACK, len(values), 53):
        start = end - LOOKBACK
        from_tail = [
            replace(change, onset=start + change.onset, found_at=start + change.found_at)
            for change in find_changes(values[start:end])
            if change.found_at >= LOOKBACK - RECENT
        ]
        assert from_tail == [change for change in whole if end - RECENT <= change.found_at < end]


def test_a_long_history_keeps_its_old_slowdowns():
    assert find_slowdowns(noisy(levels((100, 1), (30_000, 1.2), (100, 1.5)))) == [100, 30_100]
