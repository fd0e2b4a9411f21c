"""The model equals the hardware, and the product bound fits the model. `benchmarks.tensor_cores` takes longer sums."""

import numpy as np
import pytest

from opsuite.numerics.accumulation import product_error
from opsuite.numerics.bounded import Arithmetic, Bounded
from opsuite.numerics.dtypes import DTYPES
from tests.opsuite.kernels.sound import TENSOR_CORES
from tests.opsuite.kernels.tensor_cores import CHIPS
from tests.opsuite.long_sums import long_sums
from tests.opsuite.support import judge
from tests.outside import outside

RECORDINGS = [
    "V100_fp16",
    *(f"{chip}_{operands}" for chip in ("A100", "H100", "B200") for operands in ("fp16", "bf16", "tf32")),
    "H100_E4M3",
    "H100_E5M2",
]


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_model_gives_every_recorded_result_bit_for_bit(name):
    chip, operands = name.replace("B200", "H100").split("_")
    core = CHIPS[chip][{"fp16": "float16", "bf16": "bfloat16"}.get(operands, operands.lower())]
    with np.load(outside(f"data/tensor-cores/{name}.npz")) as recorded:
        a, b, c, d = (recorded[key] for key in "abcd")
    assert core.matmul(a[:, None, :], b[:, :, None], c[:, None, None]).tobytes() == d.tobytes()


@pytest.mark.parametrize("case", long_sums(65_536), ids=lambda case: case["op"])
def test_the_least_exact_chip_passes_long_positive_sums(case):
    assert judge(TENSOR_CORES["V100"], case | {"dtype": "float16", "values": "positive"}).status == "pass"


def test_the_a100_passes_the_length_of_a_resnets_weight_gradient():
    case = {"op": "matmul", "a": [4, 200_704], "b": [200_704, 4], "dtype": "float16", "values": "positive"}
    assert judge(TENSOR_CORES["A100"], case).status == "pass"


def operands(core, draw, length, rows=24):
    rng = np.random.default_rng(0)
    return core.rounded(draw(rng, (rows, length))), core.rounded(draw(rng, (rows, length)).T)


def share_of_bound(actual, a, b, format_name):
    a, b = (Bounded(x.astype(np.float64), Arithmetic(DTYPES["bfloat16"])) for x in (a, b))
    expected = a.dot(np.matmul, b, a.shape[-1], format_name)
    return np.max(np.abs(actual - expected.value) / expected.bound)


def positive(rng, shape):
    return rng.uniform(0, 1, shape)


def normal(rng, shape):
    return rng.normal(size=shape)


def with_outliers(rng, shape):
    return normal(rng, shape) * np.where(np.arange(shape[1]) % 512 == 7, 20, 1)


def constant_rows(rng, shape):
    return np.broadcast_to(rng.uniform(0.5, 1, (shape[0], 1)), shape)


@pytest.mark.parametrize("draw", [positive, normal])
@pytest.mark.parametrize(("chip", "dtype"), [("V100", "float16"), ("A100", "tf32"), ("H100", "bfloat16")])
def test_the_accumulator_is_within_the_bound_after_a_million_products(chip, dtype, draw):
    """Judged before it is stored, since float16 would overflow and hide the error."""
    core = CHIPS[chip][dtype]
    a, b = operands(core, draw, 2**20, rows=2)
    assert share_of_bound(core.matmul(a, b), a, b, dtype) < 0.6


def test_the_bound_is_nearly_reached_where_every_product_loses_the_same_bits():
    core = CHIPS["V100"]["float16"]
    a, b = operands(core, constant_rows, 4096)
    assert 0.75 < share_of_bound(core.matmul(a, b), a, b, "float16") < 1


@pytest.mark.parametrize("draw", [positive, normal, with_outliers, constant_rows])
@pytest.mark.parametrize("length", [32, 4096])
@pytest.mark.parametrize("fp8", ["e4m3", "e5m2"])
def test_fp8_products_are_within_their_bounds(fp8, length, draw):
    core = CHIPS["H100"][fp8]
    a, b = operands(core, draw, length)
    assert share_of_bound(core.promoted_matmul(a, b, every=128), a, b, "fp8") < 1
    assert share_of_bound(core.matmul(a, b), a, b, "fp8_fast_accum") < 1


def test_an_fp8_sum_that_is_never_promoted_needs_the_wider_bound():
    core = CHIPS["H100"]["e4m3"]
    a, b = operands(core, positive, 4096)
    assert share_of_bound(core.matmul(a, b), a, b, "fp8") > 5


def test_int8_products_are_exact():
    assert product_error(4096, np.array([1e6, 0]), np.array([1e7, 0]), "int8").tolist() == [0, 0]


def test_the_bound_takes_pytorchs_tensors():
    torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
    total, magnitude = np.array([-3.0, 0.0, 900.0]), np.array([1e3, 0.0, 1e3])
    bound = product_error(4096, torch.tensor(total), torch.tensor(magnitude), "tf32")
    np.testing.assert_allclose(bound, product_error(4096, total, magnitude, "tf32"))
