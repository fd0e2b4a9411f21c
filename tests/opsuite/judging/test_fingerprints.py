"""What a result records of its output's bits."""

import ml_dtypes
import numpy as np
import pytest

from opsuite.cases.case import parse_case
from opsuite.judging.digests import digest
from opsuite.runner import Options, Runner

PLUGIN = """
import itertools
import numpy as np
import opwatch

calls = itertools.count()

def add(name, spoil):
    def softmax(x, *, out, axis):
        with np.errstate(invalid="ignore"):
            wide = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
            out[...] = wide / wide.sum(axis, keepdims=True)
        spoil(out, out.view(np.uint32), next(calls))

    globals()[name] = opwatch.Backend(name, arrays="numpy")
    globals()[name].kernel("softmax")(softmax)

add("plain", lambda out, bits, call: None)
add("last_bit", lambda out, bits, call: np.bitwise_xor.at(bits, (1, 0), 1))
add("racy", lambda out, bits, call: np.bitwise_xor.at(bits, (1, 0), call % 2))
add("payloads", lambda out, bits, call: np.putmask(bits, np.isnan(out), 0x7FC00001 + call))
add("wrong", lambda out, bits, call: out.fill(7))
"""
CASE = {"op": "softmax", "x": [2, 3]}


def test_a_fingerprint_follows_the_bits_and_nothing_else(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    with Runner([plugin]) as runner:

        def fingerprint(backend, case=CASE, **options):
            [result] = runner.run(parse_case(case), backend, Options(**{"timing": False} | options))
            assert result.status == ("fail" if backend == "wrong" else "pass"), result.reason
            return result.fingerprint

        plain = fingerprint("plain")
        assert plain["deterministic"]
        assert fingerprint("plain", timing=True) == plain
        assert fingerprint("plain", seed=1)["inputs"] != plain["inputs"]
        assert [key for key, value in fingerprint("last_bit").items() if value != plain[key]] == ["output"]
        assert not fingerprint("racy")["deterministic"]
        assert fingerprint("wrong") is None
        special = CASE | {"x": [8, 3], "values": "special"}
        assert fingerprint("payloads", special) == fingerprint("plain", special)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_a_digest_ignores_a_nans_sign_and_payload_and_sees_any_other_bit(dtype):
    values = np.resize(np.array([1, -np.inf, np.inf, 0], dtype), 300_000)
    words, width = values.view(f"u{values.itemsize}"), 8 * values.itemsize
    infinity, sign = int(words[2]), 1 << (width - 1)

    def ending_in(word):
        words[-1] = word
        return digest([values])

    assert len({ending_in(infinity | payload | side) for payload in (1, 2, 3) for side in (0, sign)}) == 1
    assert len({ending_in(word) for word in (0, sign, 1, infinity, infinity | sign, infinity | 1)}) == 6
    assert digest([values.reshape(2, -1)]) != digest([values])
