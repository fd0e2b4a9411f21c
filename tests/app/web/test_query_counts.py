"""What keeps pages and ingest fast at any size: their number of queries does not grow with the data."""

from contextlib import contextmanager

from sqlalchemy import event

from app.storage.results.queries import tracks
from tests.app.calls import import_lines, items, line, softmaxes
from tests.app.servers import on_both_databases

PAGES = (
    "/",
    "/series/1",
    "/runs/{run}",
    "/alerts",
    "/series?op=softmax&q=cudnn+float32",
    "/compare?find=model",
    "/models/1",
    "/api/v1/series/1/history",
    "/api/v1/runs/{run}/results",
    "/api/v1/alerts",
    "/api/v1/compare?base=run:{before}&head=run:{run}",
)


@contextmanager
def statements_of(service):
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(service.database.engine, "before_cursor_execute", note)
    yield statements
    event.remove(service.database.engine, "before_cursor_execute", note)


def add_history(client, cases, days):
    """Each day has a new library. On the last ones, one more case fails, which opens one more alert."""
    for broken, day in enumerate(days):
        lines = [
            line(
                "fail" if 0 < n <= broken else "pass", day, case=case, median_s=1e-3, calls=2, env={"cudnn": f"9.{day}"}
            )
            for n, case in enumerate(cases)
        ]
        run = import_lines(client, *lines, suite="model")
    return run["id"]


@on_both_databases
def test_pages_take_a_fixed_number_of_queries(client, service):
    def queries_by_page(run):
        counts = {}
        for page in PAGES:
            with statements_of(service) as statements:
                client.get(page.format(run=run, before=run - 1)).raise_for_status()
            counts[page] = len(statements)
        return counts

    few = queries_by_page(add_history(client, softmaxes(3), days=range(1, 4)))
    alerts = len(items(client, "/alerts"))
    many = queries_by_page(add_history(client, softmaxes(60), days=range(4, 11)))
    assert len(items(client, "/alerts")) > alerts > 0
    assert many == few
    assert min(few.values()) > 0


@on_both_databases
def test_storing_and_judging_a_run_take_a_fixed_number_of_queries(client, service):
    def queries(count):
        with statements_of(service) as statements:
            import_lines(client, *(line(case=case, median_s=1e-3) for case in softmaxes(count)), track=f"t{count}")
        return len(statements)

    assert queries(300) == queries(3) > 0


@on_both_databases
def test_tracks_are_listed_once_each_and_in_order(client, service):
    def listed():
        with service.database.read() as session:
            return tracks(session)

    assert listed() == []
    for track in ("main", "pr-7", "candidate"):
        import_lines(client, *(line(case=case) for case in softmaxes(2)), track=track)
    assert listed() == ["candidate", "main", "pr-7"]
