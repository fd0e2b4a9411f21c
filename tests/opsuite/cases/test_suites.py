import csv
import math
import tomllib

import pytest

from opsuite.cases.case import parse_case
from opsuite.cases.suites import each_in_suite, load_suite, read_suite
from opsuite.cases.suites.model_calls import models_in
from opsuite.commands.running import run_suite
from opsuite.errors import InputError
from opsuite.ops import OPS
from tests.opsuite.support import problem_of, suite
from tests.outside import outside

SUITE = """
grid.dtype = ["float32", "float16"]

[[case]]
grid.op = ["relu", "tanh"]
x = [3]

[[case]]
op = "relu"
grid.x = [[3], [4]]
dtype = "float16"
"""


@pytest.mark.parametrize("saved", [SUITE.encode(), SUITE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_grids_multiply_and_a_repeated_case_counts_once(tmp_path, saved):
    (tmp_path / "s.toml").write_bytes(saved)
    assert [case.label for case in read_suite(tmp_path / "s.toml")] == [
        "relu x=3",
        "relu x=3 float16",
        "tanh x=3",
        "tanh x=3 float16",
        "relu x=4 float16",
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SUITE.replace("x = [3]", "y = [3]").encode(), "case[0].y: is not a key of relu"),
        (SUITE.replace("[[3], [4]]", "3").encode(), "case[1].grid.x: must be a list"),
        (SUITE.replace("[[case]]", "[[cases]]").encode(), "did you mean 'case'"),
        (SUITE.replace('"relu"\n', "relu\n").encode(), "line 9"),
        (SUITE.encode("utf-16"), "save it as UTF-8"),
        (b"", "one or more [[case]]"),
        (b"[[case]]\nop='lrn'\n" + b"".join(b"grid.%c=%a\n" % (key, [1] * 100) for key in b"abcd"), "limit"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(tmp_path, content, words):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InputError) as raised:
        read_suite(tmp_path / "mine.toml")
    assert "mine.toml" in str(raised.value)
    assert words in str(raised.value)


def test_calls_add_up_by_model_and_are_no_part_of_the_id():
    table = tomllib.loads("""
        coverage = 0.5
        model.decode = { description = "One token", coverage = 1 }
        model.unused = {}
        case = [
            { op = "relu", x = [4], calls = 2 },
            { op = "tanh", x = [4] },
            { op = "relu", x = [4], grid.calls = [3, { decode = 7 }] },
        ]
    """)
    relu, tanh = cases = list(each_in_suite(table, OPS))
    assert (relu.calls, tanh.calls, relu.id) == (12, None, parse_case({"op": "relu", "x": [4]}).id)
    found = [(model.name, model.coverage, model.calls) for model in models_in(table, cases)]
    assert found == [("", 0.5, {relu.id: 5}), ("decode", 1, {relu.id: 7})]


@pytest.mark.parametrize(
    ("top", "calls", "words"),
    [
        *(({}, calls, "calls: must be a whole number") for calls in (0, 1.5, True, "3", math.nan, [1])),
        ({}, {"decode": 1}, "no such"),
        ({"coverage": 94}, 1, "coverage: must be a share"),
        ({"model": "llama"}, 1, "a table for each model"),
        ({"model": {"a": {"coverag": 1}}}, 1, "model.a.coverag: .* did you mean"),
    ],
)
def test_mistaken_calls_are_refused(top, calls, words):
    with pytest.raises(InputError, match=words):
        list(each_in_suite(top | {"case": [{"op": "relu", "x": [4], "calls": calls}]}, OPS))


def test_a_result_has_its_cases_calls():
    results = run_suite([{"op": "relu", "x": [4], "calls": 3}, {"op": "tanh", "x": [4]}], "numpy", timing=False)
    assert [(result.calls, "calls" in result.case) for result in results] == [(3, False), (None, False)]


def test_a_suites_name_is_never_a_path():
    with pytest.raises(InputError, match="unknown suite"):
        load_suite("../suites/smoke")


@pytest.mark.parametrize("name", ["smoke", "edge"])
def test_every_op_is_covered(name):
    assert {case.op for case in suite(name)} == set(OPS)


def test_large_passes_both_limits():
    sizes = [problem_of(case).inputs[0].shape for case in suite("large")]
    assert any(shape[0] > 65535 for shape in sizes)
    assert any(math.prod(shape) > 2**32 for shape in sizes)


def shared_rows(name, **dialect):
    with outside(f"data/{name}").open() as file:
        return list(csv.DictReader(file, **dialect))


def test_models_holds_all_of_deepbench():
    cases = {
        (c.op, *c.shapes.values(), *(v for k, v in c.params.items() if k != "padding_end")) for c in suite("models")
    }
    for row in shared_rows("shapes/deepbench_conv_training.csv"):
        w, h, c, n, k, fw, fh, pw, ph, sw, sh = map(int, row.values())
        assert ("conv2d.wgrad", (n, c, h, w), (k, c, fh, fw), (sh, sw), (ph, pw), (1, 1), 1) in cases
    for row in shared_rows("shapes/deepbench_gemm_training.csv"):
        m, n, k, a_t, b_t = map(int, row.values())
        assert ("matmul", (k, m) if a_t else (m, k), (n, k) if b_t else (k, n), a_t, b_t) in cases


def test_every_public_bug_that_the_ops_can_express_has_a_case():
    sources = {case.source for name in ("known-bugs", "large") for case in suite(name)}
    rows = shared_rows("public-bugs.tsv", delimiter="\t")
    missing = {
        row["op"] for row in rows if f"https://github.com/{row['source'].replace('#', '/issues/')}" not in sources
    }
    assert missing == {"CTC loss backward", "CTC loss backward (cuDNN)", "argmax, argmin over all axes"}


def test_every_serving_bug_but_that_of_fp4_has_a_case():
    sources = {case.source for name in ("known-bugs", "large") for case in suite(name)}
    rows = shared_rows("public-bugs-serving.tsv", delimiter="\t")
    links = {f"https://github.com/{row['source'].replace('#', '/issues/')}" for row in rows}
    assert links - sources == {"https://github.com/NVIDIA/TransformerEngine/issues/2956"}


@pytest.mark.parametrize(
    ("name", "model", "billions"),
    [
        ("models", "resnet50-training", 0.02556),
        ("models", "bert-base-training", 0.085),  # without embeddings
        ("models", "llama3-8b-training", 6.98),  # without embeddings and the output projection
        *(("serving", f"llama3-8b-{phase}", 8.03) for phase in ("prefill", "decode")),
        *(("serving", f"qwen3-30b-a3b-{phase}", 30.53) for phase in ("prefill", "decode")),
    ],
)
def test_a_models_calls_use_its_published_number_of_weights(name, model, billions):
    weights = {"conv2d": "w", "linear": "w", "matmul": "b", "grouped_mm": "b"}
    total = 0
    for case in suite(name):
        is_vocabulary = case.op == "embedding" and case.shapes["weight"][0] > 100_000
        if key := "weight" if is_vocabulary else weights.get(case.op):
            total += case.calls_by_model.get(model, 0) * math.prod(case.shapes[key])
    assert total / 1e9 == pytest.approx(billions, rel=0.003)
