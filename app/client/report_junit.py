"""A verdict as JUnit XML: a test for each case, and one for the run as a whole."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from app.client.progress import one_line
from app.client.verdict import GateReport, Kind
from opsuite.repro.markdown import printable

# Neither green nor in the way.
_SKIPPED = (Kind.OLD_FAILURE, Kind.KNOWN, Kind.PLAN_GONE, Kind.NOT_RUN)


def as_junit(verdict: GateReport) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=one_line(f"opwatch {verdict.subject}"))
    whole = SubElement(suite, "testcase", classname="opwatch", name="the run can be judged")
    if verdict.problems:
        _explain(whole, "error", "no verdict", "\n".join(verdict.problems))
    SubElement(whole, "system-out").text = printable("\n".join([*verdict.notes, verdict.link or ""]))
    for finding in verdict.findings:
        test = SubElement(suite, "testcase", classname=one_line(finding.device), name=one_line(finding.case))
        if tag := _tag_of(finding.kind):
            _explain(test, tag, finding.kind, finding.detail)
        else:
            SubElement(test, "system-out").text = one_line(f"{finding.kind} {finding.detail}")
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in paths.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _tag_of(kind: Kind) -> str | None:
    return "failure" if kind.blocks else "error" if kind is Kind.UNSETTLED else "skipped" if kind in _SKIPPED else None


def _explain(test: Element, tag: str, kind: str, detail: str) -> None:
    """XML cannot hold most control characters even as references, so `printable` spells them out."""
    SubElement(test, tag, message=one_line(f"{kind}: {detail}")).text = printable(detail)
