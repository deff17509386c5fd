"""Writes changes to a program's tokens back into the files as the user wrote them.

Comments, layout and line numbers stay. A line that a macro changed is written out expanded, but
only where an edit falls on it. A header is written into the unit only where it must change.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rewriter.files import SourceFile, includes_in, load_file
from rewriter.program import Inclusion, Program
from rewriter.syntax import parts

TextEdit = tuple[int, int, str]


@dataclass(frozen=True)
class Edit:
    """Replaces the tokens from `start` up to `stop`. Text of several lines may be put in."""

    start: int
    stop: int
    text: str = ""
    follows: bool = False  # it is put right after the token before `start`

    @property
    def ends(self) -> tuple[int, int]:
        """The tokens that say where in the file it goes."""
        first = self.start - self.follows
        return first, max(first, self.stop - 1)


def before(index: int, text: str) -> Edit:
    return Edit(index, index, text)


def after(index: int, text: str) -> Edit:
    return Edit(index + 1, index + 1, text, follows=True)


def replaced(span: range | int, text: str = "") -> Edit:
    return (
        Edit(span, span + 1, text) if isinstance(span, int) else Edit(span.start, span.stop, text)
    )


def outermost(edits: Iterable[Edit], span: range) -> list[Edit]:
    """In order: those within the span, and not within what another one replaces."""
    kept = []
    done = span.start
    order = sorted(
        dict.fromkeys(edits), key=lambda e: (e.start, not e.follows, e.stop > e.start, -e.stop)
    )
    for edit in order:
        if edit.start >= done and edit.ends[0] in span and edit.stop <= span.stop:
            kept.append(edit)
            done = edit.stop
    return kept


def spelled(program: Program, span: range, edits: Iterable[Edit] = ()) -> str:
    """On one line, with no macros and no comments."""

    def plain(start: int, stop: int) -> str:
        return "".join(" " * program.is_spaced[at] + program.words[at] for at in range(start, stop))

    text, done = "", span.start
    for edit in outermost(edits, span):
        text += plain(done, edit.start)
        is_spaced = edit.text and not edit.follows and program.is_spaced[edit.start]
        text += " " * bool(is_spaced) + edit.text
        done = edit.stop
    return re.sub(
        r'("(?:\\.|[^"\\])*")| +', lambda m: m[1] or " ", text + plain(done, span.stop)
    ).strip()


def applied(text: str, edits: Iterable[TextEdit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if end >= done:
            pieces += [text[done:start], new]
            done = end
    return "".join([*pieces, text[done:]])


@cache
def expanded_lines(program: Program, inclusion: Inclusion) -> list[list[int]]:
    """The lines whose tokens a macro or an #if changed, in runs that no macro's call crosses."""
    runs: list[list[int]] = []
    depth = 0
    is_open = False
    for line, tokens in inclusion.file.tokens_by_line.items():
        written = [token[0] for token in tokens]
        differs = written != [program.words[at] for at in inclusion.lines.get(line, [])]
        if differs and is_open and (depth or written[0] == "("):
            runs[-1].append(line)
        elif differs:
            runs.append([line])
            depth = 0
        is_open = differs
        for word in written:
            depth = max(0, depth + (word == "(") - (word == ")"))
    return runs


class Draft:
    """One inclusion's text, in which the tokens of some lines stand as the compiler gets them."""

    def __init__(self, program: Program, inclusion: Inclusion, lines: Iterable[int]) -> None:
        self.program = program
        self.inclusion = inclusion
        wanted = set(lines)
        expansions = []
        for run in expanded_lines(program, inclusion) if wanted else []:
            for line in run if wanted.intersection(run) else []:
                old, new = inclusion.file.tokens_by_line[line], inclusion.lines.get(line, [])
                text = "".join(" " * program.is_spaced[at] + program.words[at] for at in new)
                expansions.append((old[0].start(), old[-1].end(), text.lstrip()))
        file = inclusion.file
        self.file = SourceFile(file.path, applied(file.text, expansions)) if expansions else file

    def offsets(self, index: int) -> tuple[int, int]:
        inclusion, line = self.program.places[index]
        if inclusion is not self.inclusion:
            raise self.program.unsupported(index, "this declaration begins in another file")
        if any(each.name == "line" or each.name.isdigit() for each in self.file.directives):
            raise self.program.unsupported(index, "a file with #line directives cannot be changed")
        tokens = iter(self.file.tokens_by_line[line])
        for each in inclusion.lines[line]:
            first = last = next(tokens)
            if self.program.words[each].startswith("_Pragma("):
                _, _, last = next(tokens), next(tokens), next(tokens)
            if each == index:
                break
        return first.start(), last.end()

    def text_edit(self, edit: Edit) -> TextEdit:
        (start, _), (_, end) = map(self.offsets, edit.ends)
        if edit.start == edit.stop:
            start = end = end if edit.follows else start
        old = self.file.text
        if edit.text == ";":
            start = len(old[:start].rstrip(" "))
        if not edit.text:
            end += len(old[end : end + 80]) - len(old[end : end + 80].lstrip(" "))
        # What an #if around the removed text opens, an #endif outside it may close.
        kept = [
            old[each.start : each.end]
            for each in self.file.directives
            if start < each.start < end and each.name not in ("pragma", "include")
        ]
        if "\n" not in edit.text and not kept:
            return start, end, edit.text + "\n" * old.count("\n", start, end)
        line = self.file.line_of(end)
        indent = re.match(r"[ \t]*", old[self.file.line_starts[line - 1] :])
        resumed = parts("directives.j2").line(self.file.path, line)
        rest = indent[0] if indent and old[end : end + 1] != "\n" else ""
        return start, end, "\n".join([edit.text.rstrip("\n"), *kept, resumed, rest])


def excerpt(program: Program, opening: int, edits: Iterable[Edit]) -> str:
    """What those braces hold, with no macro and no #if left, so that it can go anywhere."""
    closing = program.partner[opening]
    inclusion = program.places[opening][0]
    draft = Draft(program, inclusion, range(program.line_of(opening), program.line_of(closing) + 1))
    start, end = draft.offsets(opening)[1], draft.offsets(closing)[0]
    changes = [draft.text_edit(edit) for edit in outermost(edits, range(opening + 1, closing))]
    for each in draft.file.directives:
        if each.name == "include" and start < each.start < end:
            raise program.unsupported(opening, "this body has an #include in it")
        if each.name != "pragma":
            lines = "\n" * draft.file.text.count("\n", each.start, each.end)
            changes += [(each.start, each.end, lines)] if start < each.start < end else []
    return applied(draft.file.text[:end], [(0, start, ""), *changes])


def written_in(program: Program, edited: Iterable[Inclusion]) -> set[Inclusion]:
    """A header that is written in is no longer one that `#pragma once` knows. So each file that
    would include it again is written in too, without that line."""
    inside: set[Inclusion] = set()
    fresh = {*edited, *(each for each in program.inclusions if not each.parent)}
    while fresh:
        inside.update(outer for each in fresh for outer in each.outwards())
        once = {each.file.path for each in inside if each.file.is_read_once}
        fresh = {
            each
            for each in program.inclusions
            if each not in inside
            and once.intersection(includes_in(each.file.path, program.folders).values())
        }
    return inside


def written_out(program: Program, edits: Iterable[Edit]) -> list[tuple[SourceFile, str]]:
    """Each of the unit's own files, with its new text."""
    directives = parts("directives.j2")
    by_inclusion: dict[Inclusion, list[Edit]] = {}
    for edit in outermost(edits, range(program.size)):
        by_inclusion.setdefault(program.places[edit.ends[0]][0], []).append(edit)
    inside = written_in(program, by_inclusion)
    once = {each.file.path for each in inside if each.file.is_read_once}

    def text_of(inclusion: Inclusion) -> str:
        own = by_inclusion.get(inclusion, [])
        draft = Draft(program, inclusion, [program.line_of(at) for e in own for at in e.ends])
        path = inclusion.file.path
        headers = {d.last_line: to for d, to in includes_in(path, program.folders).items()}
        changes = [draft.text_edit(edit) for edit in own]
        for each in draft.file.directives:
            child = inclusion.children.get(each.last_line)
            header = child.file.path if child else headers.get(each.last_line)
            if child and child in inside:
                text = f"{text_of(child)}{directives.line(path, each.last_line + 1)}"
            elif each.is_pragma_once or header in once:
                text = ""
            elif header:  # from the unit's folder, a bare name could find another file
                text = directives.include(header)
            else:
                continue
            changes.append((each.start, each.end, text))
        return f"{directives.line(path, 1)}\n{applied(draft.file.text, changes).rstrip()}\n"

    return [(each.file, text_of(each)) for each in program.inclusions if not each.parent]


def unchanged(path: Path, folders: tuple[Path, ...]) -> str:
    """A file that no boundary changes, as a part of a unit."""
    directives = parts("directives.j2")
    file = load_file(path)
    changes = [
        (d.start, d.end, directives.include(to)) for d, to in includes_in(path, folders).items()
    ]
    changes += [(each.start, each.end, "") for each in file.directives if each.is_pragma_once]
    return f"{directives.line(path, 1)}\n{applied(file.text, changes).rstrip()}\n"
