from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, Field, StrictBool

from app.compare.baseline import judge, keep_verdict, newest_run_id
from app.compare.coverage import GateQuestion
from app.compare.rules.gate import GateVerdict
from app.compare.rules.pairing import ResultSummary
from app.http.api.schemas.common import Body, RowId
from app.http.dependencies import CurrentService
from app.rules.limits import checked_date
from app.rules.names import BenchmarkName, Name, tidy_name
from app.runs.queries import get_run
from app.storage.results.line import ResultLine
from app.storage.results.queries import revision_used
from opsuite.cases.filter import CaseFilter
from opsuite.results import Json, Result

router = APIRouter(prefix="/gate", tags=["gate"])


def _has_op(case: Json) -> Json:
    if not isinstance(case.get("op"), str):
        raise ValueError("must name its op")
    return case


class GateResultIn(ResultLine):
    case: Annotated[Json, AfterValidator(_has_op)]
    # A worker's results are not subject to the limits on names that apply to imports.
    backend: str
    device: str
    variant: str | None = None


class GateIn(Body):
    backend: Name
    against: BenchmarkName | None = Field(None, description="A track or a run. Without it, every failure blocks.")
    suite: Name | None = Field(None, description="The suite's name, so that a dropped case is noticed.")
    suite_revision: RowId | None = Field(None, description="A case that this revision omits does not count as dropped.")
    ops: list[Name] | None = Field(None, max_length=200)
    dtypes: list[Name] | None = Field(None, max_length=20)
    all_plans: StrictBool = False
    commit: Name | None = None
    as_of: RowId | None = Field(None, description="The last run that may be part of the baseline.")
    track: Name | None = Field(None, description="The track that the results go to. By default, that of `run_id`.")
    run_id: RowId | None = Field(None, description="The run that holds these results. The verdict is kept with it.")
    provisional: StrictBool = Field(False, description="Doubts will be measured again, so no alert opens yet.")
    results: list[GateResultIn] = Field([], description="The results in the order of measurement, with any repeats.")


class BaselineOut(BaseModel):
    name: str
    gaps: list[str] = Field(description="Why this baseline cannot be used for these results.")


class GateOut(BaseModel):
    as_of: int = Field(description="Send it with the next request, to be judged against the same baseline.")
    baseline: BaselineOut | None
    verdict: GateVerdict


@router.post("")
def judge_results(service: CurrentService, body: GateIn) -> GateOut:
    """The verdict of `opwatch run --against`, and the cases to measure again. It stores no result."""
    for index, line in enumerate(body.results):
        if line.measured_at:
            checked_date(f"results[{index}].measured_at", line.measured_at)
    facts = {"commit": body.commit} if body.commit else {}
    results = [Result.from_json(line.model_dump(exclude={"checked", "measured_at"})) for line in body.results]
    for result in results:
        result.env |= facts
        service.known_issues.annotate(result)
    with service.database.read() as session:
        newest = body.run_id - 1 if body.run_id else newest_run_id(session)
        question = GateQuestion(
            backend=body.backend,
            commit=body.commit,
            suite=body.suite,
            revision=revision_used(session, body.suite, body.suite_revision),
            cases=CaseFilter(body.ops, body.dtypes),
            all_plans=body.all_plans,
            against=body.against and tidy_name(body.against),
            as_of=newest if body.as_of is None else min(body.as_of, newest),
            results=[
                ResultSummary.of(result, line.checked) for result, line in zip(results, body.results, strict=True)
            ],
            run_id=body.run_id,
            track=get_run(session, body.run_id).track if body.run_id else body.track,
        )
        baseline, verdict = judge(session, question)
    if baseline and body.run_id is not None:
        with service.database.write() as session:
            keep_verdict(session, body.run_id, baseline, verdict, is_final=not body.provisional)
    told = BaselineOut(name=baseline.name, gaps=baseline.gaps(question.results)) if baseline else None
    return GateOut(as_of=question.as_of, baseline=told, verdict=verdict)
