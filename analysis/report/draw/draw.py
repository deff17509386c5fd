"""draw.py html|svg: turns the JSON on standard input into a page, or into one chart's SVG file.

callcost has concluded everything by now. This only draws it.
"""

import base64
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from plots import draw_chart
from svg import Styles, to_svg

TEMPLATES = Path(__file__).resolve().parents[3] / "templates" / "page"


def asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def policy_source(text: str) -> str:
    """How a content security policy names the one inline script or style sheet that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values)


def html(pages: list[dict[str, Any]]) -> str:
    styles = Styles()
    charts = [block for page in pages for block in page["body"] if block["kind"] == "chart"]
    for number, chart in enumerate(charts):
        chart["svg"] = Markup(to_svg(draw_chart(chart["plot"]), styles, salt=str(number)))
    style = asset("palette.css") + asset("page.css") + asset("code.css") + styles.sheet()
    script = asset("tables.js") + asset("code.js")
    return render(
        "page.html.j2",
        pages=pages,
        style=Markup(style),
        script=Markup(script),
        style_source=policy_source(style),
        script_source=policy_source(script),
    )


def svg(chart: dict[str, Any]) -> str:
    styles = Styles()
    figure = draw_chart(chart["plot"], chart["title"], f"{chart['caption']} {chart['subtitle']}")
    drawing = to_svg(figure, styles, salt="chart")
    width, height = figure.get_size_inches() * figure.dpi
    return render(
        "chart.svg.j2",
        chart=chart,
        drawing=Markup(drawing),
        style=Markup(asset("palette.css") + styles.sheet()),
        width=round(width),
        height=round(height),
    )


if __name__ == "__main__":
    data = json.load(sys.stdin.buffer)
    sys.stdout.buffer.write((html(data) if sys.argv[1] == "html" else svg(data)).encode())
