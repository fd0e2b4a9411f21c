"""The share of the error bound that each modelled tensor core takes, on sums of up to 2²⁰ products.

python -m benchmarks.tensor_cores [LENGTH]...

The longest length takes over ten minutes, most of it in attention's gradient.
"""

import sys

from tests.opsuite.kernels.sound import TENSOR_CORES
from tests.opsuite.kernels.tensor_cores import CHIPS
from tests.opsuite.long_sums import long_sums
from tests.opsuite.support import judge

LENGTHS = (4096, 65_536, 200_704, 2**20)


def main(lengths: list[int]) -> int:
    runs = failures = 0
    for length in lengths:
        for chip, backend in TENSOR_CORES.items():
            for dtype in (name for name in ("float16", "bfloat16", "tf32") if name in CHIPS[chip]):
                worst: dict[str, float] = {}
                for case in long_sums(length):
                    for values in ("positive", "normal"):
                        result = judge(backend, case | {"dtype": dtype, "values": values})
                        runs += 1
                        if result.status != "pass":
                            failures += 1
                            print(f"  FALSE FAILURE: {result.case}: {result.reason}")
                        family = case["op"].partition(".")[0]
                        worst[family] = max(worst.get(family, 0.0), result.error_share or 0.0)
                shares = ", ".join(f"{family} {share:.2f}" for family, share in worst.items())
                print(f"{length:>9,} {chip} {dtype:<8} {shares}", flush=True)
    print(f"{runs - failures} of {runs} pass")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main([int(length) for length in sys.argv[1:] or LENGTHS]))
