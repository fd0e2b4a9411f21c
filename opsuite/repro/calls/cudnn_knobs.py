"""From a plan's name, such as `eng28_k2=3`, to what the frontend needs to build that plan."""

import re

PLAN_NAME = re.compile(r"eng\d+(?:_k\d+=-?\d+)*")

# Names number the knobs as `cudnnBackendKnobType_t` does. The frontend numbers them its own way, and lacks the others.
KNOBS = {
    1: "SWIZZLE",
    2: "TILE_SIZE",
    4: "EDGE",
    11: "MULTIPLY",
    12: "SPLIT_K_BUF",
    13: "TILEK",
    14: "STAGES",
    15: "REDUCTION_MODE",
    17: "SPLIT_K_SLC",
    18: "IDX_MODE",
    23: "SPECFILT",
    24: "KERNEL_CFG",
    25: "WORKSPACE",
    27: "TILE_CGA_M",
    28: "TILE_CGA_N",
    29: "BLOCK_SIZE",
    30: "OCCUPANCY",
    31: "ARRAY_SIZE_PER_THREAD",
    33: "SPLIT_COLS",
    34: "TILE_ROWS",
    35: "TILE_COLS",
    36: "LOAD_SIZE",
    37: "CTA_COUNT",
    38: "STREAM_K",
    39: "SPLIT_P_SLC",
    40: "TILE_M",
    41: "TILE_N",
    42: "WARP_SPEC_CFG",
    43: "SWAP_AB",
}


def engine_and_knobs(plan_name: str) -> dict[str, int] | None:
    """None if the frontend cannot set one of the knobs."""
    engine, *settings = map(int, re.findall(r"-?\d+", plan_name))
    knobs = dict(zip(settings[::2], settings[1::2], strict=True))
    return {"engine": engine} | {KNOBS[k]: value for k, value in knobs.items()} if set(knobs) <= set(KNOBS) else None
