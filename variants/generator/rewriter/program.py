"""The tokens that the compiler gets from the user's files, each with the line that it came from.

The toolkit's headers and the system's are left out: nothing in them is ever changed.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from settings import ExperimentError, is_file

from rewriter.files import TOKEN, SourceFile, load_file

LINE_MARKER = re.compile(r'^# (\d+) "((?:\\.|[^"\\\n])*)"([ \d]*)$\n?', re.MULTILINE)
CLOSING = {"(": ")", "{": "}", "[": "]"}
MACRO_DIRECTIVE = re.compile(r"#(?:undef ([\w$]+)|define (([\w$]+).*))")
IDENTIFIER = re.compile(r"(?!\d)[\w$]+")


@dataclass(eq=False)
class Inclusion:
    """One reading of a file. A file with no guard may be read again, with other macros."""

    file: SourceFile
    parent: "Inclusion | None"
    children: dict[int, "Inclusion"] = field(default_factory=dict)  # by the #include's last line
    lines: dict[int, list[int]] = field(default_factory=dict)  # the tokens of each line

    def outwards(self) -> Iterator["Inclusion"]:
        yield self
        if self.parent:
            yield from self.parent.outwards()

    @property
    def root(self) -> Path:
        return [*self.outwards()][-1].file.path


class UnsupportedSource(Exception):
    """Sound code that one boundary cannot be derived from. It costs that variant, and no other."""

    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(cause)
        self.path = path
        self.line = line


def is_identifier(word: str) -> bool:
    return bool(IDENTIFIER.fullmatch(word))


class Program:
    """A token is known by its index. `words` ends with empty ones, for looking ahead."""

    def __init__(
        self, folders: tuple[Path, ...] = (), load: Callable[[Path], SourceFile] = load_file
    ) -> None:
        self.folders = folders
        self.load = load
        self.words: list[str] = []
        self.is_spaced: list[bool] = []  # from the token before
        self.places: list[tuple[Inclusion, int]] = []
        self.inclusions: list[Inclusion] = []
        self.pragmas: list[str] = []  # that a macro held, each as one token, until the next token
        # Where the compiler told of them: each #define's operand, or "" for an #undef, by the
        # token that follows it.
        self.macro_changes: dict[str, list[tuple[int, str]]] = {}
        self.size = 0
        self.partner: dict[int, int] = {}  # of each bracket

    @staticmethod
    def of_text(file: SourceFile) -> "Program":
        """Of a text as it stands, with no macro expanded."""
        program = Program()
        program.inclusions.append(Inclusion(file, None))
        program.add_tokens(file.text, program.inclusions[0], 1)
        return program.completed()

    def completed(self) -> "Program":
        self.size = len(self.words)
        self.partner = self.paired_brackets()
        self.words += [""] * 4
        return self

    def read_marked(self, marked: str, roots: tuple[Path, ...]) -> "Program":
        """From a preprocessor's output."""
        stack: list[Inclusion | None] = []  # None for a file that is not the user's
        toolkit = None
        folders = [folder.resolve() for folder in self.folders]
        pieces = LINE_MARKER.split(marked)
        for line, name, flags, text in zip(*(pieces[n::4] for n in range(1, 5)), strict=True):
            if "1" in flags and stack and not stack[-1]:
                stack.append(None)
            elif "1" in flags:
                found = Path(re.sub(r"\\(.)", r"\1", name))
                path = found.resolve()
                if path.name == "cuda_runtime.h" and not stack:
                    toolkit = path.parent
                is_foreign = path.is_relative_to(toolkit or "-") or (
                    "3" in flags and not any(map(path.is_relative_to, folders))
                )
                is_own = path in roots or (bool(stack) and not is_foreign)
                if is_own:
                    is_file(found)  # so that a change in it renders the units again
                stack.append(self.enter(path, stack[-1] if stack else None) if is_own else None)
            elif "2" in flags and stack and (left := stack.pop()) and left.parent:
                left.parent.children[int(line) - 1] = left
            if stack and stack[-1]:
                self.add_tokens(text, stack[-1], int(line))
        return self.completed()

    def enter(self, path: Path, parent: Inclusion | None) -> Inclusion | None:
        try:
            self.inclusions.append(Inclusion(self.load(path), parent))
        except ExperimentError:  # too large, or not UTF-8: the compiler alone reads it
            return None
        return self.inclusions[-1]

    def add_tokens(self, text: str, inclusion: Inclusion, line: int) -> None:
        counted, last_end = 0, -1
        for token in TOKEN.finditer(text):
            line += text.count("\n", counted, token.start())
            counted = token.start()
            if not token["skipped"]:
                # g++ gives a _Pragma the wrong line, so it takes that of the token after it.
                for word in (*self.pragmas, token[0]):
                    inclusion.lines.setdefault(line, []).append(len(self.words))
                    self.words.append(word)
                    self.is_spaced.append(token.start() != last_end)
                    self.places.append((inclusion, line))
                self.pragmas = []
                last_end = token.end()
            elif token[0].startswith("#pragma ") and line not in inclusion.file.pragma_lines:
                operand = re.sub(r'(["\\])', r"\\\1", token[0].removeprefix("#pragma "))
                self.pragmas.append(f'_Pragma("{operand}")')
            elif found := MACRO_DIRECTIVE.match(token[0]):
                changes = self.macro_changes.setdefault(found[1] or found[3], [])
                changes.append((len(self.words), found[2] or ""))

    def macro_at(self, name: str, index: int) -> str:
        """The operand of the user's #define that holds at that token, if one does."""
        earlier = [operand for at, operand in self.macro_changes.get(name, []) if at <= index]
        return earlier[-1] if earlier else ""

    def paired_brackets(self) -> dict[int, int]:
        partner = {}
        opened: list[int] = []
        for index, word in enumerate(self.words):
            if word in CLOSING:
                opened.append(index)
            elif word in (")", "}", "]"):
                if not opened:
                    raise self.unsupported(index, f"this `{word}` closes nothing")
                if CLOSING[self.words[opened[-1]]] != word:
                    break
                partner[index] = opened.pop()
                partner[partner[index]] = index
        if opened:
            raise self.unsupported(opened[-1], f"this `{self.words[opened[-1]]}` is never closed")
        return partner

    def path_of(self, index: int) -> Path:
        return self.places[index][0].file.path

    def line_of(self, index: int) -> int:
        return self.places[index][1]

    def unsupported(self, index: int, cause: str) -> UnsupportedSource:
        return UnsupportedSource(self.path_of(index), self.line_of(index), cause)

    def after(self, index: int) -> int:
        """The next token, past all that a bracket there holds."""
        return (self.partner[index] if self.words[index] in CLOSING else index) + 1

    def outermost(self, start: int, stop: int) -> Iterator[int]:
        """The tokens between those two that are in no bracket, and the opening brackets."""
        while start < stop:
            yield start
            start = self.after(start)

    def find(self, words: tuple[str, ...], start: int, stop: int) -> int:
        """The first of those outside any bracket, or else `stop`."""
        return next((at for at in self.outermost(start, stop) if self.words[at] in words), stop)
