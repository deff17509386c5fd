"""The Jinja templates, which hold all the text that a rewrite adds."""

import json
import textwrap
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

TEMPLATES = Path(__file__).resolve().parents[3] / "templates"
# The folders that hold no part of a report's page.
UNIT_TEMPLATES = sorted(
    path for folder in (".", "boundaries", "controls") for path in (TEMPLATES / folder).glob("*.j2")
)


def indented(code: str, indent: str) -> str:
    """Directives stay in the first column."""
    return textwrap.indent(code, indent, lambda line: line.strip()[:1] not in ("", "#"))


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
    )
    made.filters["quoted"] = lambda text: json.dumps(str(text), ensure_ascii=False)
    made.filters["code_indent"] = lambda text, width: indented(str(text), " " * width)
    return made


def fill(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


def parts(template: str, **values: Any) -> Any:
    """A template's macros and variables, as attributes. As a string, it is the template's text."""
    loaded = environment().get_template(template)
    return loaded.make_module(values) if values else loaded.module


def render(template: str, own_name: str, **values: Any) -> str:
    """A whole file. `#line HERE` returns from the user's line numbers to its own."""
    lines = fill(template, **values).split("\n")
    return "\n".join(
        parts("directives.j2").line(own_name, number + 1) if line == "#line HERE" else line
        for number, line in enumerate(lines, start=1)
    )
