"""Which of cuDNN's plans the backend offers, when it builds them, and what it leaves behind."""

import gc
import weakref
from collections import Counter
from unittest.mock import patch

import pytest

from opsuite.backends.cudnn_calls import c_api, library, plans_on
from opsuite.errors import Unsupported
from tests.cudnn_proofs.cases import distinct_calls, problem_of
from tests.cudnn_proofs.described_gpu import DescribedGpu

CONVOLUTION = {"op": "conv2d", "x": [8, 64, 16, 16], "w": [64, 64, 3, 3], "padding": 1}


def transform_by_variant(case, model="h100"):
    return {plan.variant: plan.transform for plan in plans_on(DescribedGpu(model), problem_of(case))}


def plans_noted(note, model="h100"):
    """The float32 plans of CONVOLUTION that carry a numerical note, asked of cuDNN without the backend."""
    cudnn, problem, names = library.frontend(), problem_of(CONVOLUTION), set()
    graph = DescribedGpu(model).new_graph(io_data_type=cudnn.data_type.FLOAT, compute_data_type=cudnn.data_type.FLOAT)
    x, w = (graph.tensor(tensor.shape, tensor.strides) for tensor in problem.inputs)
    y = graph.conv_fprop(x, w, padding=[1, 1], stride=[1, 1], dilation=[1, 1])
    y.set_output(True).set_stride(problem.outputs[0].strides)
    graph.validate()
    graph.build_operation_graph()
    graph.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
    graph.select_numeric_notes([getattr(cudnn.numerical_note, note)])
    for index in range(graph.get_execution_plan_count()):
        try:
            DescribedGpu().build(graph, index)
            names.add(graph.get_plan_name_at_index(index))
        except cudnn.cudnnGraphNotSupportedError:
            continue
    return names


def test_only_tf32_may_use_tensor_cores(isolated):
    float32, tf32 = (set(isolated(transform_by_variant, CONVOLUTION | {"dtype": d})) for d in ("float32", "tf32"))
    tensor_cores, lossy = isolated(plans_noted, "TENSOR_CORE"), isolated(plans_noted, "DOWN_CONVERT_INPUTS")
    assert tf32 - float32 == tensor_cores - lossy != set()
    assert not float32 & tensor_cores
    assert not tf32 & lossy


def test_winograd_and_fft_plans_are_marked_and_keep_their_rank(with_each_cudnn):
    transforms = with_each_cudnn(transform_by_variant, CONVOLUTION, "t4")
    noted = with_each_cudnn(plans_noted, "WINOGRAD", "t4") | with_each_cudnn(plans_noted, "FFT", "t4")
    assert {variant for variant, transform in transforms.items() if transform} == noted != set()
    assert next(iter(transforms)) in noted != set(transforms)


def approximating(cases):
    plans = ((problem_of(case).case, next(plans_on(DescribedGpu(), problem_of(case)))) for case in cases)
    return {(case.op, case.params.get("approximate"), plan.approximate) for case, plan in plans if plan.approximate}


def test_the_activations_that_use_the_approximate_tanh_declare_it(isolated):
    forms = [{"op": op} for op in ("relu", "gelu", "silu", "sigmoid", "tanh")] + [{"op": "gelu", "approximate": "tanh"}]
    cases = [form | {"op": form["op"] + direction, "x": [8, 8]} for form in forms for direction in ("", ".backward")]
    assert isolated(approximating, cases) == {
        (op + direction, form, ("tanh",))
        for op, form in (("tanh", None), ("gelu", "tanh"))
        for direction in ("", ".backward")
    }


def test_engines_that_assume_alignment_are_kept_from_a_misaligned_case(isolated):
    # With one pixel and a 1 × 1 filter this is channels-last too, which engines take without a copy.
    case = {"op": "conv2d", "x": [64, 64, 1, 1], "w": [64, 64, 1, 1], "dtype": "float16"}
    aligned, misaligned = (
        {variant.partition("_")[0] for variant in isolated(transform_by_variant, case | {"layout": layout})}
        for layout in ("contiguous", "misaligned")
    )
    assert misaligned < aligned


def builds_for_the_default(case):
    built = []

    class Counting(DescribedGpu):
        def build(self, graph, index):
            size = super().build(graph, index)
            built.append(index)
            return size

    next(plans_on(Counting(), problem_of(case)))
    return built


@pytest.mark.parametrize(
    ("case", "graphs"),
    [(CONVOLUTION, 1), ({"op": "layer_norm.backward", "x": [8, 64]}, 2)],
)
def test_the_default_is_the_heuristics_pick_and_builds_no_other_plan(isolated, case, graphs):
    assert isolated(builds_for_the_default, case | {"dtype": "float16"}) == [0] * graphs


def leftovers(cases):
    """Descriptors and graphs made, and those still alive once their plans are dropped, with no garbage collection."""
    calls, graphs, real_call = Counter(), [], c_api.call

    def counting_call(name, *arguments):
        calls.update(verb for verb in ("Create", "Destroy") if name.startswith(f"cudnn{verb}"))
        real_call(name, *arguments)

    class Watching(DescribedGpu):
        def new_graph(self, **data_types):
            graph = super().new_graph(**data_types)
            graphs.append(weakref.ref(graph))
            return graph

    gc.disable()
    with patch.object(c_api, "call", counting_call):
        for case in cases:
            try:
                next(plans_on(Watching(), problem_of(case)))
            except Unsupported:
                continue
    alive = calls["Create"] - calls["Destroy"], sum(graph() is not None for graph in graphs)
    gc.enable()
    return (calls["Create"], len(graphs)), alive


def test_descriptors_and_graphs_go_with_their_plan(isolated):
    made, alive = isolated(leftovers, distinct_calls("smoke"))
    assert min(made) > 0
    assert alive == (0, 0)
