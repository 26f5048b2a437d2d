"""Writing a report to files, in the format that each one's suffix names."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike, atomic_write, check_output
from rulekit.core.notices import progress
from rulekit.report.content import Report

_SUFFIXES = (".html", ".htm", ".md", ".markdown", ".txt")


def check_report_path(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse a path that a report cannot be written to.

    >>> check_report_path("report.pdf")
    Traceback (most recent call last):
    rulekit.RulekitError: Cannot tell the format of 'report.pdf'. End the name in ...
    """
    check_output(path, *inputs)
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise RulekitError(
            f"Cannot tell the format of {str(path)!r}. End the name in .html, .md or .txt."
        )


def write_report(report: Report, paths: Sequence[PathLike], source: PathLike | None) -> None:
    """Write every file or none. Markdown gets its charts as SVG files beside it.

    >>> write_report(Report("Rules", "9 rows", []), ["rules.md"], None)
    >>> Path("rules.md").read_text().split()
    ['#', 'Rules', '9', 'rows']
    """
    if not paths:
        raise RulekitError("Name a file for the report, ending in .html, .md or .txt.")
    progress("Writing the report")
    texts: dict[Path, str] = {}
    for path in paths:
        check_report_path(path, source)
        texts |= _render(report, Path(path))
    with ExitStack() as stack:
        for file, text in texts.items():
            scratch = stack.enter_context(atomic_write(file, source))
            scratch.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def _render(report: Report, path: Path) -> dict[Path, str]:
    if path.suffix.lower() == ".txt":
        from rulekit.report.terminal import render_text

        return {path: render_text(report, width=120) + "\n"}
    from rulekit.report.markdown import render_markdown
    from rulekit.report.page import chart_file, render_page

    if path.suffix.lower() in (".html", ".htm"):
        return {path: render_page(report)}
    names = {chart.name: f"{path.stem}-{chart.name}.svg" for chart in report.charts()}
    charts = {path.with_name(names[chart.name]): chart_file(chart) for chart in report.charts()}
    return {path: render_markdown(report, names), **charts}
