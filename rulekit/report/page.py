"""A report as one HTML file that needs nothing else."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from rulekit.core.markup import printable_lines
from rulekit.report import content as c
from rulekit.report.charts import to_svg

_POINT = re.compile(r'<a [^>]*href="(#rule-\d+)"[^>]*>(.*?)</a>', re.DOTALL)


def render_page(report: c.Report) -> str:
    """Write the page. Its script only shows what was computed here.

    >>> "<h1>&lt;b&gt;</h1>" in render_page(c.Report("<b>", "9 rows", []))
    True
    """
    return _templates().get_template("page.html").render(report=report)


def render_frame(report: c.Report) -> str:
    """Wrap the page for a notebook, whose styles and formulas must not mix with it.

    >>> render_frame(c.Report("Rules", "9 rows", []))[:7]
    '<iframe'
    """
    style = "width: 100%; height: 46rem; border: 1px solid #d5dae0"
    attributes = f'title="Rule report" sandbox="allow-scripts" style="{style}"'
    return f'<iframe {attributes} srcdoc="{escape(render_page(report))}"></iframe>'


def chart_svg(chart: c.Chart) -> Markup:
    """Draw a chart, with each point's rule as its tooltip."""

    def name_point(found: re.Match[str]) -> str:
        name = escape(_visible(chart.points[found[1]]))
        return f'<g class="point"><title>{name}</title>{found[2]}</g>'

    # matplotlib numbers its groups from 1 in every figure, and nothing refers to them.
    svg = re.sub(r'<g id="[^"]*"', "<g", to_svg(chart.draw(), chart.name))
    return Markup(_POINT.sub(name_point, re.sub(r"\n +", "\n", svg)))


def _visible(text: str) -> str:
    """Spell out control codes, which XML forbids and a page would hide; keep line breaks."""
    return "\n".join(printable_lines(text))


def _slider_data(slider: c.Slider) -> dict[str, Any]:
    """List each rule once, and each stop as its label and (rule, sentence) pairs."""
    rules: dict[tuple[str, str], int] = {}
    stops = [
        [
            label,
            [
                [rules.setdefault((_visible(f.rule), f.verdict), len(rules)), f.sentence]
                for f in findings
            ],
        ]
        for label, findings in slider.stops
    ]
    return {"rules": list(rules), "stops": stops}


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("rulekit.report"),
        autoescape=True,
        finalize=lambda value: _visible(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__, svg=chart_svg, slider_data=_slider_data
    )
    return environment
