from pathlib import Path

from opsuite.cases.case import parse_case
from opsuite.known_issues import KnownIssues
from opsuite.results import Status
from opsuite.runner import Options

FAULTY_KERNELS = Path(__file__).with_name("kernels.py")
ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
UNTIMED = Options(timing=False)


def run_one(runner, backend, options=UNTIMED, **case):
    (result,) = runner.run(parse_case(case), backend, options)
    return result


def assert_all_pass_on_the_gpu(runner, backend, cases):
    results = [(case.label, result) for case in cases for result in runner.run(case, backend, UNTIMED)]
    known, acceptable = KnownIssues.load(None), (Status.PASS, Status.UNSUPPORTED)
    for _, result in results:
        known.annotate(result)
    assert [f"{label}: {r.reason}" for label, r in results if r.status not in acceptable and not r.known_issue] == []
    assert {result.device_kind for _, result in results if result.status is Status.PASS} == {"gpu"}
