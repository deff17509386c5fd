"""Finds a function's definition and its calls in CUDA source, without compiling it.

It knows comments, strings, brackets and namespaces, and no more of C++. What a rewrite gets wrong,
the compiler, the check for a lost call or the check of the answers will show.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from settings import ExperimentError, read_text

NOT_CODE = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\\n])*"
        | (?<!\w)'(?:\\.|[^'\\\n])*' | ^[ \t]*\#(?:\\\n|[^\n])*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
BRACE = re.compile("[{}]")
NOT_SPACE = re.compile(r"\S")
CLOSING = {"(": ")", "{": "}", "<": ">", "[": "]"}
TEMPLATE_ARGUMENTS = r"(?:\s*<(?:[^<>;{}()]|<[^<>;{}()]*>)*>)?"
# A function's name as it is spelled, then its template's part. It looks ahead, so that a use among
# those template arguments is found too.
USE = re.compile(rf"(?<![\w.:])(?<!->)(?=((?:::)?(?:\w+::)*\w+)\b({TEMPLATE_ARGUMENTS})\s*()\()")


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Definition:
    """Offsets, in order, into `template <...> __device__ T name(...) {...}`."""

    start: int
    specifiers: int
    name: int
    parameters: int
    body: int
    end: int
    namespace: str


@dataclass(frozen=True)
class CallSite:
    start: int
    arguments: int
    end: int
    is_spelled_out: bool  # with all the namespace that the experiment gives it


class UnsupportedSource(Exception):
    """Sound code that one boundary cannot be derived from. It costs that variant, and no other."""

    def __init__(self, source: "Source", offset: int, cause: str) -> None:
        super().__init__(cause)
        self.source = source
        self.offset = offset


def parts_of(name: str) -> list[str]:
    return [part for part in name.partition("<")[0].split("::") if part]


def ends_with(parts: list[str], ending: list[str]) -> bool:
    return parts[-len(ending) :] == ending


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


class Source:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        # The same length as the text, so that offsets hold in both.
        self.code = NOT_CODE.sub(lambda found: blank(found[0]), text)
        self.uncommented = NOT_CODE.sub(lambda m: blank(m[0]) if m[0][0] == "/" else m[0], text)
        self.is_header = path.suffix != ".cu"
        self.statement_ends = [0, *(mark.end() for mark in re.finditer("[;{}]", self.code))]
        self.bodies: list[range] = []  # in order
        self.scopes = [(0, "")]  # each offset at which the namespace changes, and the new one
        self.find_scopes()

    def is_comment(self, offset: int) -> bool:
        return self.uncommented[offset] != self.text[offset]

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def after_closing(self, opening: int) -> int:
        bracket = self.code[opening]
        depth = 0
        pattern = re.compile(f"[{re.escape(bracket + CLOSING[bracket])}]")
        for found in pattern.finditer(self.code, opening):
            depth += 1 if found[0] == bracket else -1
            if depth == 0:
                return found.end()
        raise ExperimentError(
            f"{self.path}:{self.line_of(opening)}: this `{bracket}` is never closed.\n"
            "Close it, and see that each branch of an #if closes the brackets that it opens."
        )

    def skip_space(self, offset: int) -> int:
        found = NOT_SPACE.search(self.code, offset)
        return found.start() if found else len(self.code)

    def statement_start(self, offset: int) -> int:
        return self.skip_space(self.statement_ends[bisect_right(self.statement_ends, offset) - 1])

    def find_scopes(self) -> None:
        """A body is any outermost braces other than those of a namespace or of extern "C"."""
        around = [""]
        position = 0
        while brace := BRACE.search(self.code, position):
            opening, position = brace.span()
            if brace[0] == "}":
                around = around[:-1] or [""]
                self.scopes.append((position, around[-1]))
                continue
            head = self.code[self.statement_start(opening) : opening]
            end = self.after_closing(opening)
            if scope := re.search(r"\b(?:namespace\b([\w\s:]*)|extern\s*)$", head):
                around.append(f"{around[-1]}::{''.join((scope[1] or '').split())}")
                self.scopes.append((opening, around[-1]))
            else:
                self.bodies.append(range(opening, end))
                position = end

    def is_in_body(self, offset: int) -> bool:
        following = bisect_right(self.bodies, offset, key=lambda body: body.start)
        return following > 0 and offset in self.bodies[following - 1]

    def qualified(self, name: str, offset: int) -> list[str]:
        """The parts of a name that is declared there, after those of the namespaces around it."""
        place = bisect_right(self.scopes, offset, key=lambda scope: scope[0]) - 1
        return parts_of(f"{self.scopes[place][1]}::{name}")

    @cached_property
    def uses(self) -> dict[str, list[re.Match[str]]]:
        """Each name that a bracket follows, by its last part. Group 3 is at that bracket."""
        found: dict[str, list[re.Match[str]]] = {}
        for use in USE.finditer(self.code):
            found.setdefault(parts_of(use[1])[-1], []).append(use)
        return found

    def definitions(self, function: str) -> list[Definition]:
        found = []
        for use in self.uses.get(parts_of(function)[-1], []):
            if self.is_in_body(use.start()):
                continue
            after = self.after_closing(use.end(3))
            following = bisect_left(self.bodies, after, key=lambda body: body.start)
            body = self.bodies[following] if following < len(self.bodies) else None
            if body is None or self.code.find(";", after, body.start) >= 0:
                continue
            start = specifiers = self.statement_start(use.start())
            if prefix := re.match(r"template\s*(?=<)", self.code[start : use.start()]):
                specifiers = self.skip_space(self.after_closing(start + prefix.end()))
            elif prefix := re.match(r'extern\s*"C"', self.text[start : use.start()]):
                specifiers = self.skip_space(start + prefix.end())
            parts = self.qualified(use[1], use.start())
            if ends_with(parts, parts_of(function)):
                offsets = (start, specifiers, use.start(), use.end(3), body.start, body.stop)
                found.append(Definition(*offsets, "::".join(parts[:-1])))
        return found

    def calls(self, function: str) -> list[CallSite]:
        """Not those that name another namespace or another instance of the template."""
        wanted = parts_of(function)
        instance = "".join(function[len(function.partition("<")[0]) :].split())
        return [
            CallSite(
                use.start(), use.end(3), self.after_closing(use.end(3)), parts_of(use[1]) == wanted
            )
            for use in self.uses.get(parts_of(function)[-1], [])
            if self.is_in_body(use.start())
            and ends_with(wanted, parts_of(use[1]))
            and "".join(use[2].split()) in ("", instance)
        ]

    def split_list(self, opening: int) -> list[str]:
        """The comma-separated items between a bracket and its match."""
        end = self.after_closing(opening) - 1
        items = []
        start = position = opening + 1
        templated = re.compile(rf"\w{TEMPLATE_ARGUMENTS}")
        while position < end:
            if self.code[position] in "({[":
                position = self.after_closing(position)
            elif word := templated.match(self.code, position, end):
                position = word.end()
            else:
                position += 1
                if self.code[position - 1] == ",":
                    items.append(self.uncommented[start : position - 1].strip())
                    start = position
        last = self.uncommented[start:end].strip()
        return [*items, last] if last else items

    def blanked(self, start: int, end: int, text: str = "") -> Edit:
        """Replaces a span but keeps its line breaks, so that later lines keep their numbers."""
        return Edit(start, end, text + "\n" * self.text.count("\n", start, end))

    def edited(self, edits: list[Edit]) -> str:
        text = self.text
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end), reverse=True):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text


@cache
def load_source(path: Path) -> Source:
    return Source(path, read_text(path))
