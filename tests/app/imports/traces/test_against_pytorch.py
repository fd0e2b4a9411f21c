"""The reader of traces, held against the installed PyTorch: its operators' schemas, and what `capture` sees."""

import json

import pytest

from app.imports.traces.operators import SIGNATURES
from opsuite import capture
from opsuite.pytorch.capture.mapping import Mapped
from opsuite.pytorch.capture.operators import MAPPERS
from tests.app.imports.traces.made_up import kernel, read

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
nn = torch.nn


def test_arguments_have_pytorchs_names_and_order():
    assert SIGNATURES.keys() <= MAPPERS.keys()
    for name in (name for name in SIGNATURES if name.startswith("aten::")):
        packet = getattr(torch.ops.aten, name.removeprefix("aten::"))
        schemas = [getattr(packet, overload)._schema for overload in packet.overloads()]
        for names, outputs in SIGNATURES[name]:
            found = [([argument.name for argument in s.arguments[: len(names)]], len(s.returns)) for s in schemas]
            assert (names, outputs) in found, name


def test_a_real_profile_gives_the_cases_that_capture_gives(tmp_path):
    """The profile is of a CPU, so each operator is given a made-up kernel."""
    images = nn.Sequential(
        nn.Conv2d(3, 4, 3, 2, 1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.GroupNorm(2, 4, 0.1)
    )
    rows = nn.Sequential(nn.AvgPool2d(2, 1), nn.AdaptiveAvgPool2d((2, 1)), nn.Flatten(), nn.Linear(8, 6), nn.GELU())
    last, table = nn.Sequential(nn.LayerNorm(6, 0.2), nn.Softmax(0), nn.Tanh()), nn.Embedding(5, 6)
    x, picks = torch.randn(2, 3, 16, 16, requires_grad=True), torch.tensor([1, 4])

    def step():
        y = last(rows(images(x)) * table(picks) + 1)
        y.topk(2), y.gather(1, picks[:, None]), y.sum(0, dtype=torch.float64)
        torch.autograd.grad(y, [x, table.weight, *images.parameters(), *last.parameters()], y)

    with capture(tmp_path / "model.toml") as captured:
        step()
    with torch.profiler.profile(record_shapes=True) as profile:
        step()
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    events += [kernel("k", 1, e["args"]["External id"]) for e in events if e.get("cat") == "cpu_op"]
    traced = [
        case.canonical | {"calls": timed.times.calls}
        for timed in read(events).calls
        if isinstance(timed.mapped, Mapped)
        for case in timed.mapped.cases
    ]
    seen = [{key: value for key, value in case.items() if key != "source"} for case in captured.cases]
    assert len(seen) > 25
    assert sorted(map(str, traced)) == sorted(map(str, seen))
