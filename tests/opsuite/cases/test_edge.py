"""The drawn part of the `edge` suite."""

import hashlib
import itertools
from dataclasses import replace

import pytest

from opsuite.cases.case import DRAWN, parse_case
from opsuite.cases.spaces.choices import Choice
from opsuite.cases.spaces.coverage import Coverage, conditions_in
from opsuite.cases.spaces.sizes import SIZES, Band, alignment_of, band_of
from opsuite.cases.suites import _FOLDER, each_in_suite, suite_table
from opsuite.cases.suites.edge import edge_cases, sampled_cases
from opsuite.files import read_toml
from opsuite.ops import OPS
from tests.opsuite.support import suite

SAMPLED_LAYOUTS = ("contiguous", "channels_last", "strided", "misaligned")
PLUGIN = """
    def signature(x):
        return Signature((Tensor("x", x, reduced=(-1,)),), (Tensor("y", x[:-1]),))

    def refuse(x):
        raise InputError("x", "never fits")

    def space(sizes):
        return {"x": (2, sizes.size("width", least=1))}

    @mine.kernel(Op("row_sum", ("x",), {}, signature, lambda x: x.sum(-1).moved(lambda a: a[:, 0]), space=space))
    def loses_the_last_of_a_long_row(x):
        return x[:, : -1 if x.shape[1] > 4096 and x.dtype.itemsize == 2 else None].astype(float).sum(1).astype(x.dtype)

    mine.kernel(Op("unusable", ("x",), {}, refuse, None))(np.sum)
"""


def drawn(op):
    return [case for case in suite("edge") if case.op == op and case.source == DRAWN]


def sampled(op):
    return [parse_case(case) for case in sampled_cases(OPS[op])]


def test_the_listed_cases_all_stay_and_so_are_timed():
    listed = [case.id for case in each_in_suite(read_toml(_FOLDER / "edge.toml"), OPS)]
    assert [case.id for case in suite("edge") if case.source != DRAWN] == listed


def test_the_drawn_cases_keep_their_ids():
    """Any other cases would start new histories. Change this digest only where that is meant."""
    ids = "".join(case.id for op in ("softmax", "matmul", "conv2d", "attention") for case in sampled(op))
    assert hashlib.sha256(ids.encode()).hexdigest()[:16] == "ee0838daa9853246"


def test_an_ops_cases_depend_on_its_own_record_alone():
    own = dict.fromkeys(parse_case(case).id for case in edge_cases(replace(OPS["rms_norm"])))
    assert list(own) == [case.id for case in drawn("rms_norm")]


def test_asking_for_one_op_draws_all_of_its_cases_and_no_others():
    cases = each_in_suite(suite_table("edge", OPS, ["rms_norm"]), OPS)
    assert [case.id for case in cases if case.source == DRAWN] == [case.id for case in drawn("rms_norm")]


def test_every_band_holds_every_alignment():
    for band in (Band.TILE, Band.BLOCK, Band.ROW, Band.LONG):
        assert len({alignment_of(size) for size in SIZES[band]}) == 7
        assert {band_of(size) for size in SIZES[band]} == {band}


@pytest.mark.parametrize("axis", range(3))
def test_each_axis_of_a_product_meets_each_band_and_alignment_in_each_main_dtype_and_layout(axis):
    def size(case):
        a, b = case.shapes["a"][-2:], case.shapes["b"][-2:]
        return (*a[:: -1 if case.params["transpose_a"] else 1], b[0 if case.params["transpose_b"] else 1])[axis]

    traits = {
        "tile": lambda n: 32 < n <= 128,
        "block": lambda n: 128 < n <= 1024,
        "long": lambda n: n > 1024,
        "aligned": lambda n: n > 0 and n % 16 == 0,
        "odd": lambda n: n > 8 and n % 2,
    }
    met = {(t, x) for c in drawn("matmul") for t, has in traits.items() if has(size(c)) for x in (c.dtype, c.layout)}
    assert set(itertools.product(traits, ("float32", "float16", "bfloat16", *SAMPLED_LAYOUTS))) - met == set()


@pytest.mark.parametrize("op", ["rms_norm.backward", "dequantize", "conv2d.wgrad", "attention.backward"])
def test_whatever_an_axis_meets_it_meets_in_each_main_dtype_and_layout(op):
    filled = [case for case in sampled(op) if all(0 not in shape for shape in case.shapes.values())]
    axis = 0 if op.startswith("conv") else -1  # an image's size follows from several numbers
    sizes = [(next(iter(case.shapes.values()))[axis], case) for case in filled]
    traits = [(band_of(n), case) for n, case in sizes] + [(alignment_of(n), case) for n, case in sizes if n >= 8]
    met = {(trait, option) for trait, case in traits for option in (case.dtype, case.layout)}
    options = ("float32", "float16", "bfloat16", *SAMPLED_LAYOUTS)
    assert set(itertools.product({trait for trait, _ in traits}, options)) - met == set()


def test_a_number_gains_only_the_pairs_and_triples_that_no_case_has_met():
    dtype, layout, causal = (Choice(name, "option", 0, name, (1, 1)) for name in ("dtype", "layout", "causal"))
    coverage, held = Coverage(), conditions_in({dtype: 0, layout: 0})
    for met in ((0, 0, 0), (0, 1, 1), (1, 0, 1)):
        coverage.add(conditions_in(dict(zip((dtype, layout, causal), met, strict=True))))
    nothing, triple = coverage.gains(causal, (0, 1), held)
    assert 0 == nothing < triple < Coverage().gains(causal, (1,), held)[0]


def test_a_plugins_op_gets_cases_and_an_unusable_one_a_warning(check, write_plugin):
    flags = ("--op", "row_sum", "--op", "unusable", "--dtype", "bfloat16")
    checked = check(*flags, suite="edge", backend="mine", plugin=write_plugin(PLUGIN))
    failed = {result["case"]["x"][1] > 4096: result["status"] for result in checked.results}
    assert (checked.code, failed) == (1, {False: "pass", True: "fail"})
    assert all((result["status"] == "fail") == (result["case"]["x"][1] > 4096) for result in checked.results)
    assert not any(result.get("median_s") for result in checked.results)
    assert "no case of unusable" in checked.output
    assert "never fits" in checked.output
