"""One of the user's files as it is written: its tokens, its directives and what it includes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from settings import ExperimentError, is_file, read_text

COMMENT = r"//(?:\\\n|[^\n])* | /\*.*?\*/"
STRING = r""" "(?:\\.|[^"\\\n])*" """
DIRECTIVE = rf"^[ \t]*\#(?:\\\n | {COMMENT} | {STRING} | [^\n])*"
LITERAL = rf"""(?:u8|[uUL])?(?: R"(?P<fence>[^\s(]*)\(.*?\)(?P=fence)" | {STRING}
                               | (?<!\d)'(?:\\.|[^'\\\n])*' )\w*"""
FLAGS = re.VERBOSE | re.DOTALL | re.MULTILINE
# `>>` is two tokens, since it may close two lists of template arguments.
TOKEN = re.compile(
    rf"""(?P<skipped> {COMMENT} | {DIRECTIVE} | \\\n ) | {LITERAL}
         | \.?\d(?:[eEpP][+-]|'\w|[\w.])* | [\w$]+
         | <<< | :: | -> | \.\.\. | <<=? | && | \|\| | \+\+ | -- | [-=!<>+*/%&|^]= | \S""",
    FLAGS,
)
DIRECTIVES = re.compile(rf"{COMMENT} | (?P<directive>{DIRECTIVE}) | {LITERAL}", FLAGS)
HEADER_NAME = re.compile(r'(["<])([^">\n]+)[">]')


def tokens_in(text: str) -> Iterator[re.Match[str]]:
    return (token for token in TOKEN.finditer(text) if not token["skipped"])


@dataclass(frozen=True)
class Directive:
    start: int
    end: int
    last_line: int
    name: str
    operand: str

    @property
    def is_pragma_once(self) -> bool:
        return self.name == "pragma" and self.operand.startswith("once")


class SourceFile:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(mark.end() for mark in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    @cached_property
    def tokens_by_line(self) -> dict[int, list[re.Match[str]]]:
        lines: dict[int, list[re.Match[str]]] = {}
        for token in tokens_in(self.text):
            lines.setdefault(self.line_of(token.start()), []).append(token)
        return lines

    @cached_property
    def directives(self) -> list[Directive]:
        found = []
        for each in DIRECTIVES.finditer(self.text):
            if parts := re.match(r"\s*#\s*(\w*)\s*(.*)", each["directive"] or "", re.DOTALL):
                found.append(Directive(*each.span(), self.line_of(each.end()), parts[1], parts[2]))
        return found

    @cached_property
    def pragma_lines(self) -> set[int]:
        return {self.line_of(each.start) for each in self.directives if each.name == "pragma"}

    @property
    def is_read_once(self) -> bool:
        return any(directive.is_pragma_once for directive in self.directives)

    @property
    def macros(self) -> list[str]:
        defined = (each.operand for each in self.directives if each.name == "define")
        return list(dict.fromkeys(re.split(r"\W", operand)[0] for operand in defined))

    @property
    def names_header_by_macro(self) -> bool:
        return any(
            each.name == "include" and not HEADER_NAME.match(each.operand)
            for each in self.directives
        )


loaded: dict[Path, SourceFile] = {}


def load_file(path: Path) -> SourceFile:
    if path not in loaded:
        loaded[path] = SourceFile(path, read_text(path))
    return loaded[path]


def load_in_any_encoding(path: Path) -> SourceFile:
    """For a project's source, which need not keep to an experiment's limits."""
    if path not in loaded:
        loaded[path] = SourceFile(path, path.read_text("utf-8-sig", errors="surrogateescape"))
    return loaded[path]


@cache
def includes_in(path: Path, folders: tuple[Path, ...]) -> dict[Directive, Path]:
    """Each #include of a file beside this one or in those folders, whatever #if it is under."""
    found = {}
    for directive in load_file(path).directives:
        if directive.name == "include" and (name := HEADER_NAME.match(directive.operand)):
            beside = [path.parent] if name[1] == '"' else []
            paths = (folder / name[2] for folder in (*beside, *folders))
            if header := next(filter(is_file, paths), None):
                found[directive] = header.resolve()
    return found


@cache
def reached_headers(path: Path, folders: tuple[Path, ...]) -> frozenset[Path]:
    """The user's files that this one includes, however deeply."""
    waiting = [path]
    reached: set[Path] = set()
    while waiting:
        with suppress(ExperimentError):  # the compiler can still read a header that is not UTF-8
            fresh = set(includes_in(waiting.pop(), folders).values()) - reached
            reached |= fresh
            waiting += fresh
    return frozenset(reached - {path})
