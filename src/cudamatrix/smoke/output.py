"""Smoke runs for people, for JUnit readers and for a CI step's summary."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from cudamatrix.console import markdown_table, printable, show, show_table
from cudamatrix.diagnose.catalog import causes
from cudamatrix.records import CheckResult, Evidence

_HEADER = ("Check", "Status", "Detail")


def title(run: Evidence) -> str:
    return run.name + (f" (stand-in: {run.stand_in})" if run.stand_in else "") + (f" on {run.gpu}" if run.gpu else "")


def show_run(run: Evidence) -> None:
    show(title(run))
    if run.checks:
        show_table(_HEADER, map(_row, run.checks))
    show(*_closing(run), "")


def as_markdown(runs: Sequence[Evidence]) -> str:
    rows = [[("", run.status, " ".join(_closing(run))), *map(_row, run.checks)] for run in runs]
    return "\n".join(markdown_table((title(run), *_HEADER[1:]), table) for run, table in zip(runs, rows, strict=True))


def as_junit(runs: Sequence[Evidence]) -> bytes:
    """The run as a whole is a case too, since it can fail or be blocked with no failed check."""
    root = ElementTree.Element("testsuites")
    for run in runs:
        expected = {"failed": "skipped"} if run.grade == "incompatible" else {}
        cases = [("run", run.status, " ".join(_closing(run)), None)]
        suite = ElementTree.SubElement(root, "testsuite", name=printable(title(run)), timestamp=run.time.isoformat())
        for name, status, detail, seconds in (*cases, *((c.name, c.status, c.detail, c.seconds) for c in run.checks)):
            case = ElementTree.SubElement(
                suite, "testcase", classname=run.name, name=printable(name), time=f"{seconds or 0:.3f}"
            )
            if tag := {"failed": "failure", "blocked": "error", "skipped": "skipped"}.get(expected.get(status, status)):
                ElementTree.SubElement(case, tag, message=printable(detail or ""))
        counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counted.items()}
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _row(check: CheckResult) -> tuple[str, str, str]:
    figures = " ".join(f"{name}={value:.4g}" for name, value in check.figures.items() if value is not None)
    return check.name, check.status, " ".join(f"{check.detail or ''} {figures}".split())[:200]


def _closing(run: Evidence) -> Iterator[str]:
    yield f"{run.grade or run.status}: {run.reason}"
    if run.cause in causes():
        yield from (f"cause: {run.cause}", f"fix: {causes()[run.cause].fix}")
