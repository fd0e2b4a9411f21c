"""A verdict for a job summary or a pull request's comment. All text that is not ours stands in code spans."""

from urllib.parse import quote

from app.client.progress import one_line
from app.client.verdict import GateReport
from opsuite.repro.markdown import code, table

# So that the worst report still fits in a comment on GitHub, which holds 65,536 characters.
MOST_ROWS = 100
MOST_ROWS_OF_A_KIND = 30
LONGEST_CELL = 200
LONGEST_NOTE = 1000


def as_markdown(verdict: GateReport) -> str:
    parts = [f"## opwatch: {verdict.word.lower()}"]
    if verdict.subject:
        link = f" ([the run]({quote(verdict.link, safe=':/%[]')}))" if verdict.link else ""
        parts.append(_span(verdict.subject, LONGEST_NOTE) + link)
    parts += [f"**Problem:** {_span(problem, LONGEST_NOTE)}" for problem in verdict.problems]
    parts += [f"{verdict.totals}."] if verdict.totals else []
    room, name_devices = MOST_ROWS, verdict.on_several_devices
    for kind, findings in verdict.listed().items():
        parts.append(f"### {kind.capitalize()} ({len(findings):,}{', blocking' * kind.blocks})")
        shown = findings[: min(room, MOST_ROWS_OF_A_KIND)]
        room -= len(shown)
        rows = [[_span(f"{f.case} on {f.device}" if name_devices else f.case), _span(f.detail)] for f in shown]
        parts += [table(["Case", "What happened"], rows)] if rows else []
        parts += [f"{len(findings) - len(shown):,} more are in the log."] if len(findings) > len(shown) else []
    parts += [f"Note: {_span(note, LONGEST_NOTE)}" for note in verdict.notes]
    return "\n\n".join(parts) + "\n"


def _span(text: str, longest: int = LONGEST_CELL) -> str:
    line = one_line(text)
    return code(line if len(line) <= longest else line[: longest - 1] + "…")
