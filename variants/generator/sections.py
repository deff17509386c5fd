"""One of the user's files as a part of a unit: its text, with what the boundary must change."""

import json
import re
from pathlib import Path

from cuda_source import Definition, Edit, Source
from settings import is_file

# What would override the boundary's own choice of linkage and inlining.
HINTS = ("__forceinline__", "__noinline__", "__inline__", "inline", "static")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">].*', re.MULTILINE)


def line_directive(source: Source, offset: int = 0) -> str:
    """Makes compiler errors and line tables point at the user's own file."""
    return f"#line {source.line_of(offset)} {json.dumps(str(source.path), ensure_ascii=False)}"


def includes_in(source: Source, folders: tuple[Path, ...]) -> list[tuple[re.Match[str], Path]]:
    """Each #include of a user's file, found as the compiler would find it from the original."""
    found = []
    for line in INCLUDE.finditer(source.text):
        beside = [source.path.parent] if line[1] == '"' else []
        paths = [folder / line[2] for folder in (*beside, *folders)]
        path = next((path for path in paths if is_file(path)), None)
        if path and not source.is_comment(line.start(1)):
            found.append((line, path.resolve()))
    return found


def section(source: Source, folders: tuple[Path, ...], edits: list[Edit]) -> str:
    """The unit lies elsewhere, where a bare name could find another header of the same name."""
    taken = {edit.start for edit in edits}
    absolute = [
        Edit(line.start(1), line.end(2) + 1, f'"{path}"')
        for line, path in includes_in(source, folders)
        if line.start() not in taken
        and not any(edit.start < line.start() < edit.end for edit in edits)
    ]
    once = re.finditer(r"^[ \t]*#\s*pragma once.*", source.text, re.MULTILINE)
    text = source.edited([*edits, *absolute, *(Edit(*line.span(), "") for line in once)])
    return f"{line_directive(source)}\n{text.rstrip()}\n"


def own_macros(source: Source, before: int | None = None) -> list[str]:
    names = re.findall(
        r"^[ \t]*#[ \t]*define[ \t]+([A-Za-z]\w*)", source.text[:before], re.MULTILINE
    )
    return list(dict.fromkeys(names))


def macros_before_type(source: Source, definition: Definition) -> list[str]:
    """Words such as HOST_DEVICE, which may stand for qualifiers that cannot be seen from here."""
    head = source.code[definition.specifiers : definition.name]
    # The REAL of Pair<REAL, REAL> is part of the type.
    words = re.findall(r"\w+", re.sub(r"<.*>", " ", head, flags=re.DOTALL))
    return [word for word in words[:-1] if word.isupper()]


def requalified(source: Source, definition: Definition, qualifier: str) -> list[Edit]:
    start, name = definition.specifiers, definition.name
    spelled = re.compile(rf"\b({'|'.join(HINTS)})\b *").finditer(source.code, start, name)
    edits = [Edit(*hint.span(), "") for hint in spelled]
    opening = f"{qualifier} " if qualifier else ""
    if macros_before_type(source, definition):
        hide = "".join(f'#pragma push_macro("{h}")\n#undef {h}\n#define {h}\n' for h in HINTS)
        show = "".join(f'#pragma pop_macro("{hint}")\n' for hint in HINTS)
        opening += f"\n{hide}{line_directive(source, start)}\n"
        edits.append(Edit(name, name, f"\n{show}{line_directive(source, name)}\n"))
    return [*edits, Edit(start, start, opening)]


def made_private(source: Source, shared: list[Definition]) -> list[Edit]:
    """A header's own tables and helpers, once it is in two units, must not meet at the link."""
    edits = []
    for found in re.finditer(r"\b(__constant__|__device__)\b", source.code):
        start = source.statement_start(found.start())
        head = re.split(r"[({=;]", source.code[start:], maxsplit=1)[0]
        is_shared = any(definition.start == start for definition in shared)
        has_linkage = re.search(r"\b(template|extern|static|\w*inline\w*)\b|::", head)
        if not (source.is_in_body(start) or is_shared or has_linkage):
            statement = re.match(r"[^{;=]*(.?)", source.code[start:])
            is_prototype = statement and statement[1] == ";" and "(" in statement[0]
            if not is_prototype:
                edits.append(Edit(start, start, "static "))
    return list(dict.fromkeys(edits))
