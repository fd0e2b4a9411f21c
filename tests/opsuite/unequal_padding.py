"""Cases whose padding is larger at the start of one axis, and at the end of the other."""

_PADDING = {"stride": [2, 1], "padding": [0, 1], "padding_end": [2, 0]}
_POOL = {"x": [2, 3, 7, 6], "kernel": 3, **_PADDING}

UNEQUAL_PADDING = [
    *(
        {"op": name + direction, "x": [2, 8, 7, 6], "w": [8, 8, 3, 3], **_PADDING}
        for name in ("conv2d", "conv_transpose2d")
        for direction in ("", ".dgrad", ".wgrad")
    ),
    {"op": "conv1d", "x": [2, 8, 9], "w": [8, 1, 4], "groups": 8, "padding": 3, "padding_end": 0},
    {"op": "max_pool2d", **_POOL},
    {"op": "max_pool2d.backward", **_POOL},
    *(
        {"op": op, **_POOL, "count_include_pad": counted}
        for op in ("avg_pool2d", "avg_pool2d.backward")
        for counted in (True, False)
    ),
]
