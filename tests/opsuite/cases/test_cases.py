import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsuite.cases.case import each_case, parse_case
from opsuite.cases.suites import suite_names
from opsuite.errors import InputError
from opsuite.judging.inputs import make_inputs
from opsuite.ops import OPS
from opsuite.spec.schema import Schema
from tests.opsuite.support import problem_of, reference_values, suite

POOL = {"op": "max_pool2d", "x": [1, 2, 8, 8], "kernel": 2}
CONV = {"op": "conv2d", "x": [1, 4, 5, 5], "w": [2, 4, 3, 3]}


def test_ids_never_change():
    """Histories hang on these. A failure here means that the change is wrong, not that the ids are."""
    assert parse_case({"op": "softmax", "x": [64, 1000]}).id == "dbfd72cf9bcbb962"
    lrn = {"op": "lrn", "dtype": "float16", "x": [2, 7, 3, 3], "size": 15, "alpha": 1.0, "beta": 0.75, "k": 1.0}
    assert parse_case(lrn).id == "9531d36e4978856d"


def test_defaults_never_change():
    """An id leaves defaults out, so a new default would give an old history another meaning."""
    released = {"padding": 0, "output_padding": 0, "dilation": 1, "groups": 1, "axis": -1, "eps": 1e-5}
    released |= {"alpha": 1e-4, "beta": 0.75, "k": 1, "reduction": "mean", "approximate": "none"}
    released |= dict.fromkeys(["ceil_mode", "causal", "transpose_a", "transpose_b"], False) | {
        "count_include_pad": True
    }
    first_ops = re.compile(
        r"(conv[123]d|conv_transpose[23]d)(\.[dw]grad)?|sum|batch_norm\.inference"
        r"|((max|avg)_pool[23]d|lrn|(log_)?softmax|bce_with_logits|cross_entropy|(batch|layer|rms)_norm"
        r"|relu|gelu|silu|sigmoid|tanh|matmul|attention)(\.backward)?"
    )
    names = list(filter(first_ops.fullmatch, OPS))
    assert len(names) == 55
    for name in names:
        wanted = released | {"stride": "kernel" if "pool" in name else 1, "kernel": None, "size": None}
        defaults = {key: p.default_from or p.default for key, p in OPS[name].params.items() if key in wanted}
        assert defaults == {key: wanted[key] for key in defaults}


@pytest.mark.parametrize(
    "spelling",
    [
        {"kernel": [2, 2]},
        {"kernel": 2.0, "x": [1.0, 2, 8, 8]},
        {"stride": [2, 2], "padding": 0, "dilation": [1, 1], "ceil_mode": False},
        {"stride": None},
        {"dtype": "float32", "layout": "contiguous", "values": "normal", "source": "anywhere"},
    ],
)
def test_spelling_does_not_change_a_case(spelling):
    assert parse_case(POOL | spelling).canonical == POOL


def test_both_spellings_of_an_axis_are_one_case():
    ids = [parse_case({"op": "sum", "x": [2, 3, 4], "axis": axis}).id for axis in (0, -3, 2, -1)]
    assert ids[0] == ids[1] != ids[2] == ids[3]


@pytest.mark.parametrize("name", suite_names())
def test_a_canonical_case_reads_back_with_only_the_schema(name):
    schemas = {op.name: Schema.from_json(json.loads(json.dumps(op.to_json()))) for op in OPS.values()}
    for case in suite(name):
        assert parse_case(json.loads(json.dumps(case.canonical)), schemas).id == case.id


@pytest.mark.parametrize(
    ("case", "field", "words"),
    [
        ({"x": [1]}, "op", "is missing"),
        (CONV | {"op": "conv2"}, "op", "did you mean"),
        (CONV | {"paddding": 1}, "paddding", "did you mean 'padding'"),
        ({"op": "conv2d", "x": [1, 1, 3, 3]}, "w", "is missing"),
        (CONV | {"x": [4, 5, 5]}, "x", "needs 4 dimensions"),
        (CONV | {"x": [1, 3, 5, 5]}, "w", "takes 4 channels, but x has 3"),
        (CONV | {"x": [1, 4, 2, 5]}, "w", "does not fit"),
        (CONV | {"x": [1, 4, -5, 5]}, "x", "at least 0"),
        (CONV | {"x": [2**20, 4, 2**20, 5]}, "x", "limit"),
        (CONV | {"stride": 0}, "stride", "at least 1"),
        (CONV | {"stride": [1, 1, 1]}, "stride", "a list of 2"),
        (CONV | {"stride": True}, "stride", "number"),
        (CONV | {"groups": 1.5}, "groups", "whole number"),
        (CONV | {"dtype": "fp16"}, "dtype", "float16"),
        (CONV | {"data": {"x": [1, 2]}}, "data.x", "100 elements"),
        (POOL | {"padding": 2}, "padding", "below the kernel"),
        (POOL | {"ceil_mode": "yes"}, "ceil_mode", "true or false"),
        ({"op": "lrn", "x": [1, 2, 3], "size": 3, "alpha": float("nan")}, "alpha", "finite"),
        ({"op": "softmax", "x": [2, 3], "axis": 2}, "axis", "out of range"),
        ({"op": "matmul", "a": [2, 3], "b": [4, 5]}, "b", "inner size"),
        ({"op": "attention", "q": [1, 3, 4, 8], "k": [1, 2, 4, 8]}, "k", "do not divide"),
        ({"op": "cross_entropy", "logits": [2, 3], "data": {"targets": [0, 3]}}, "data.targets", "0 to 2"),
    ],
)
def test_a_mistake_names_its_field(case, field, words):
    with pytest.raises(InputError) as raised:
        list(each_case([POOL, case]))
    assert raised.value.field == f"cases[1].{field}"
    assert words in raised.value.message


_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.integers(0, 4)
_VALUES = _SCALARS | st.lists(_SCALARS, max_size=5) | st.dictionaries(st.sampled_from("xw"), _SCALARS)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.data())
def test_any_damage_to_a_case_is_refused_cleanly_or_is_a_case(data):
    base = data.draw(st.sampled_from([case.canonical for case in suite("smoke")]))
    key = data.draw(st.sampled_from([*base, *OPS[base["op"]].params, "data"]))
    try:
        case = parse_case(base | {key: data.draw(_VALUES)})
    except InputError:
        return
    assert parse_case(case.canonical).id == case.id


def known_bug(op, **keys):
    case = next(c for c in suite("known-bugs") if c.op == op and keys.items() <= c.canonical.items())
    problem = problem_of(case)
    return reference_values(problem, make_inputs(problem, seed=0, draw=0))[0]


def test_the_known_bugs_have_their_published_answers():
    assert known_bug("conv2d", x=[1, 1, 5, 3], w=[1, 1, 1, 7], padding=5).shape == (1, 1, 15, 7)
    assert known_bug("conv2d", x=[1, 1, 5, 1], w=[1, 1, 1, 7], padding=5).shape == (1, 1, 15, 5)
    rim = [8 / 9, 4 / 3, 8 / 9]
    np.testing.assert_allclose(known_bug("avg_pool2d", x=[1, 1, 3, 3])[0, 0], [rim, [4 / 3, 2, 4 / 3], rim])
    assert known_bug("max_pool2d", kernel=3, stride=2, padding=2).shape == (1, 1, 3, 3)
    np.testing.assert_allclose(known_bug("bce_with_logits", reduction="none"), [1.4244, 0.3523, 0.8617], atol=5e-5)
    assert all(case.source.startswith("https://github.com/") for case in suite("known-bugs"))
