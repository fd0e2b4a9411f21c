"""Cases whose sums have a given length, in every op that tensor cores serve."""


def long_sums(length):
    """`length` is a multiple of 64."""
    return [
        {"op": "matmul", "a": [4, length], "b": [length, 4]},
        {"op": "matmul.backward", "a": [length, 2], "b": [2, 2]},
        {"op": "conv2d", "x": [1, length // 4, 2, 3], "w": [2, length // 4, 2, 2]},
        {"op": "conv2d.dgrad", "x": [1, 2, 1, 2], "w": [length, 2, 1, 1]},
        {"op": "conv2d.wgrad", "x": [1, 1, length // 64, 64], "w": [2, 1, 3, 3], "padding": 1},
        {"op": "attention", "q": [1, 1, 2, 4], "k": [1, 1, length, 4]},
        {"op": "attention.backward", "q": [1, 1, 2, 4], "k": [1, 1, length, 4]},
        {"op": "attention.backward", "q": [1, 1, length, 4], "k": [1, 1, 2, 4], "causal": True},
    ]
