"""Where a program's tokens stand in the written text, for a patch that the user is to keep.

Such a patch leaves every macro as it is, but for one that it has to change.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from rewriter.edits import expanded_lines
from rewriter.files import SourceFile, tokens_in
from rewriter.preprocessor import MacroCall
from rewriter.program import Inclusion, Program, is_identifier


class CannotChange(Exception):
    """The message completes "it was not tried, because". With none, the change does not apply."""


class UnknownMacros(Exception):
    """The compiler has yet to be asked what these expand to."""

    def __init__(self, calls: Iterable[MacroCall]) -> None:
        self.calls = set(calls)


@dataclass(frozen=True)
class Splice:
    """Replaces a file's text between two offsets."""

    file: SourceFile
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Item:
    """One written token, or one call of a macro."""

    file: SourceFile
    start: int
    end: int
    tokens: range  # that the compiler gets from it
    macro: str = ""


def line_start(file: SourceFile, offset: int) -> int:
    return file.line_starts[file.line_of(offset) - 1]


def indent_at(file: SourceFile, offset: int) -> str:
    return "".join(takewhile(" \t".__contains__, file.text[line_start(file, offset) : offset]))


def has_directive(file: SourceFile, start: int, end: int) -> bool:
    return any(start < each.start < end for each in file.directives)


def macro_call_at(written: list[re.Match[str]], at: int) -> list[re.Match[str]]:
    depth, end = 0, at + 1
    while end < len(written) and (depth or (end == at + 1 and written[end][0] == "(")):
        depth += (written[end][0] == "(") - (written[end][0] == ")")
        end += 1
    return written[at:end]


def text_of(tokens: list[re.Match[str]]) -> str:
    return tokens[0].string[tokens[0].start() : tokens[-1].end()]


class Spelling:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.expansions: dict[MacroCall, list[str]] = {}

    def as_at(self, index: int, call: list[re.Match[str]]) -> MacroCall:
        """With each macro that it reaches from that token, and that the unit changes later."""
        program, reached = self.program, {}
        pending = [token[0] for token in call]
        while pending:
            name = pending.pop()
            if name not in reached and (operand := program.macro_at(name, index)):
                reached[name] = operand
                pending += [token[0] for token in tokens_in(operand)]
        changed = (name for name in sorted(reached) if program.macro_changes[name][-1][0] > index)
        return MacroCall(text_of(call), tuple((name, reached[name]) for name in changed))

    def items_of_lines(self, inclusion: Inclusion, lines: list[int], last: int) -> list[Item]:
        """As far as the token `last`. What follows it may hold macros that cannot be matched."""
        file, words = inclusion.file, self.program.words
        written = [token for line in lines for token in file.tokens_by_line.get(line, [])]
        indices = [at for line in lines for at in inclusion.lines.get(line, [])]
        items: list[Item] = []
        at, index = 0, indices[0]
        while at < len(written) and index <= min(last, indices[-1]):
            call, given, macro = written[at : at + 1], [written[at][0]], ""
            # A macro may begin with its own name, as `#define inline inline __device__` does.
            if given != [words[index]] or self.program.macro_at(given[0], index):
                call, macro = macro_call_at(written, at), written[at][0]
                asked = self.as_at(index, call)
                if is_identifier(macro) and asked not in self.expansions:
                    seen = {words[each] for each in indices}
                    later = (n for n in range(at, len(written)) if written[n][0] not in seen)
                    names = (n for n in later if is_identifier(written[n][0]))
                    calls = (macro_call_at(written, n) for n in (at, *names))
                    raise UnknownMacros(self.as_at(index, each) for each in calls)
                given = self.expansions.get(asked, given)
            if given != words[index : index + len(given)]:
                raise CannotChange(f"the macros of {file.path.name}:{lines[0]} cannot be followed")
            span = range(index, index + len(given))
            items.append(Item(file, call[0].start(), call[-1].end(), span, macro))
            at, index = at + len(call), span.stop
        return items

    def items(self, span: range) -> list[Item]:
        """Those that give any of these tokens."""
        program = self.program
        inclusion = program.places[span.start][0]
        file = inclusion.file
        if any(program.places[at][0] is not inclusion for at in span):
            raise CannotChange("its text is spread over several files")
        if any(each.name == "line" or each.name.isdigit() for each in file.directives):
            raise CannotChange(f"{file.path.name} has #line directives")
        found: list[Item] = []
        for at in span:
            if not found or at >= found[-1].tokens.stop:
                line = program.line_of(at)
                runs = expanded_lines(program, inclusion)
                lines = next((run for run in runs if line in run), [line])
                # A branch that an #if skips is among the runs, and gives no token.
                if has_directive(file, *(file.line_starts[n - 1] for n in (lines[0], lines[-1]))):
                    lines = [line]
                found += self.items_of_lines(inclusion, lines, span.stop - 1)
        return [each for each in found if each.tokens and each.tokens.stop > span.start]

    def extent(self, span: range, subject: str) -> tuple[int, int]:
        """The offsets between which just those tokens are written."""
        items = self.items(span)
        if not items or (items[0].tokens.start, items[-1].tokens.stop) != (span.start, span.stop):
            raise CannotChange(f"a macro writes {subject}")
        return items[0].start, items[-1].end

    def is_fixed(self, macro: str, outer: tuple[str, ...] = ()) -> bool:
        """Whether it means the same in every configuration: the user's files define it once."""
        bodies = self.definitions_of(macro)
        inner = {token[0] for body in bodies for token in tokens_in(body)} - {macro, *outer}
        return len(bodies) == 1 and all(
            self.is_fixed(word, (*outer, macro)) for word in inner if self.definitions_of(word)
        )

    def definitions_of(self, macro: str) -> list[str]:
        files = {each.file for each in self.program.inclusions}
        defines = (each.operand for f in files for each in f.directives if each.name == "define")
        return [operand for operand in defines if re.split(r"\W", operand)[0] == macro]
