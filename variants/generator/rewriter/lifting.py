"""Lifts a function out of its source and into a header, with the private helpers that it needs."""

from dataclasses import dataclass
from enum import Enum, auto

from rewriter.callees import parts_of
from rewriter.declarations import Kind, Scope, declarations_of
from rewriter.declarators import INLINING
from rewriter.edits import applied
from rewriter.files import SourceFile, tokens_in
from rewriter.pieces import Piece, pieces_of
from rewriter.program import Program
from rewriter.syntax import parts

Line = tuple[int, str]  # its number in the source, or 0 for a new line


class CannotLift(Exception):
    """The message completes "it cannot be moved, because"."""


class Fate(Enum):
    STAYS = auto()
    COPIED = auto()
    DECLARED = auto()  # it stays, and the header gets its declaration
    MOVED = auto()


@dataclass(frozen=True)
class Lifted:
    header: list[Line]
    source: list[Line]  # all that is left of it, and the line that includes the header


def opener(file: SourceFile, namespace: Piece) -> str:
    return " ".join(file.text[namespace.start : namespace.body + 1].split())


def is_private(file: SourceFile, piece: Piece) -> bool:
    """Whether each unit that includes it may have it."""
    head = piece.declaration.head if piece.declaration else set()
    is_unnamed = any(opener(file, each).replace(" ", "") == "namespace{" for each in piece.around)
    return is_unnamed or bool(head & {"static", "constexpr", *INLINING - {"__noinline__"}})


def fate_of_helper(file: SourceFile, piece: Piece, externs: set[Scope]) -> Fate:
    """Of a piece that the moved code names. `externs` are the variables that have a declaration."""
    each = piece.declaration
    if not each or each.is_instantiation:
        return Fate.STAYS
    is_member = each.name and each.name.qualifiers
    if each.kind is Kind.FUNCTION and each.body:
        if is_private(file, piece) or each.templates:
            return Fate.MOVED
        return Fate.STAYS if is_member or not piece.body else Fate.DECLARED
    declarator = file.text[piece.start : piece.end].partition("=")[0]
    is_constant = "const" in each.head and declarator.rfind("const") >= declarator.rfind("*")
    if not each.is_variable or is_constant or each.head & {"constexpr", "extern"}:
        return Fate.MOVED
    if is_private(file, piece):
        raise CannotLift(
            f"it uses {each.declares[-1]}, a variable private to its source, "
            "of which each caller would get a copy"
        )
    # `extern __shared__` would mean dynamic shared memory.
    is_on_device = each.head & {"__device__", "__constant__", "__managed__"}
    is_plain = each.kind is Kind.VARIABLE and not each.templates and "__shared__" not in each.head
    is_declared = is_member or each.full_name in externs
    return Fate.DECLARED if is_on_device and is_plain and not is_declared else Fate.STAYS


def defines(piece: Piece, function: tuple[str, ...]) -> bool:
    each = piece.declaration
    if not each or each.kind is not Kind.FUNCTION or not each.body:
        return False
    # A demangled name has the inline namespaces, and skipped text may not show a class's.
    names = iter(function)
    return each.full_name[-1] == function[-1] and all(part in names for part in each.full_name)


def fates_of(program: Program, function: str) -> dict[Piece, Fate]:
    file, pieces, wanted = program.inclusions[0].file, pieces_of(program), parts_of(function)
    externs = {
        (*each.scope, name)
        for each in declarations_of(program)
        if "extern" in each.head
        for name in each.declares
    }
    candidates = [each for each in pieces if defines(each, wanted)]
    exact = [
        each for each in candidates if each.declaration and each.declaration.full_name == wanted
    ]
    pending = exact or candidates
    if not pending:
        raise CannotLift("its definition is not in its source; a header or a class may hold it")
    fates = dict.fromkeys(pieces, Fate.STAYS) | dict.fromkeys(pending, Fate.MOVED)
    last = 0
    while pending:
        user = pending.pop()
        last = max(last, user.start)
        if not user.is_whole:
            raise CannotLift(
                f"the macro on line {file.line_of(user.start)} declares several things"
            )
        for each in pieces:
            is_named = each.declaration and user.mentions.intersection(each.declaration.declares)
            if is_named and fates[each] is Fate.STAYS:
                fates[each] = fate_of_helper(file, each, externs)
                # Of a function that stays, the header needs nothing that its body names.
                is_written = fates[each] is Fate.DECLARED and not each.body
                pending += [each] if fates[each] is Fate.MOVED or is_written else []
    for each in pieces:
        if each.start > last:
            fates[each] = Fate.STAYS  # it follows all its users, so something else declares it
        elif not each.declaration or each.declaration.head >= {"using", "namespace"}:
            fates[each] = Fate.COPIED
    return fates


def numbered(text: str, first: int) -> list[Line]:
    return list(enumerate(text.removesuffix("\n").split("\n"), start=first))


def without_initialisers(text: str, names: list[str]) -> str:
    """Of a declaration of the variables of those names."""
    tokens = [*tokens_in(text)]
    words = [token[0] for token in tokens]
    gaps, start, depth = [], 0, 0
    for at, word in enumerate(words):
        opens = word in ("=", "{") or (word == "(" and words[at - 1] in names)
        following = next((each for each in words[at + 1 :] if each != "*"), "") if not depth else ""
        if not depth and not start and opens:
            start = tokens[at - 1].end()
        elif not depth and start and (word == ";" or (word == "," and following in names)):
            gaps.append((start, tokens[at].start(), ""))
            start = 0
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
    return applied(text, gaps)


def in_header(file: SourceFile, piece: Piece, fate: Fate) -> str:
    syntax = parts("moved.j2")
    each, text = piece.declaration, file.text[piece.start : piece.end]
    if fate is Fate.DECLARED and each and each.is_variable:
        declaration = without_initialisers(text, each.declares)
        return declaration if text.startswith("extern") else str(syntax.extern(declaration))
    if fate is Fate.DECLARED:
        return str(syntax.prototype(file.text[piece.start : piece.body].rstrip()))
    if not each or each.kind is not Kind.FUNCTION or not each.body:
        return text
    if is_private(file, piece) or each.templates:
        return text
    linkage = 'extern "C" ' * text.startswith('extern "C" ')
    return f"{linkage}{syntax.inline} {text.removeprefix(linkage)}"


def header_of(file: SourceFile, fates: dict[Piece, Fate]) -> list[Line]:
    syntax = parts("moved.j2")
    lines: list[Line] = [(0, syntax.first_line)]
    inside: list[str] = []

    def enter(wanted: list[str]) -> None:
        while inside != wanted[: len(inside)]:
            lines.append((0, syntax.namespace_end))
            inside.pop()
        lines.extend((0, each) for each in wanted[len(inside) :])
        inside[:] = wanted

    conditions = 0
    for piece, fate in fates.items():
        if fate is not Fate.STAYS:
            enter([opener(file, each) for each in piece.around])
            lines += numbered(in_header(file, piece, fate), file.line_of(piece.start))
            name = piece.directive.name if piece.directive else ""
            conditions += name.startswith("if") - (name == "endif")
    enter([])
    return lines + [(0, syntax.condition_end)] * conditions


def remainder_of(file: SourceFile, fates: dict[Piece, Fate], header_name: str) -> list[Line]:
    moved = [piece for piece, fate in fates.items() if fate is Fate.MOVED]
    gaps = [
        (each.start, each.end, "\n" * file.text.count("\n", each.start, each.end)) for each in moved
    ]
    lines = numbered(applied(file.text + "\n" * (not file.text.endswith("\n")), gaps), 1)
    first = [*moved[0].around, moved[0]][0].start
    # The header must be included whichever branch is taken, so it goes before an #if that ends
    # before the last of the moved pieces.
    opened: list[int] = []
    for each in (each for each in file.directives if each.start < moved[-1].start):
        if each.name.startswith("if"):
            opened.append(each.start)
        elif opened and each.name.startswith(("el", "endif")):
            first = min(first, opened[-1]) if each.start > first else first
            opened = opened[:-1] if each.name == "endif" else opened
    lines.insert(file.line_of(first) - 1, (0, parts("directives.j2").include(header_name)))
    return lines


def lifted(program: Program, function: str, header_name: str) -> Lifted:
    """`function` is qualified, and has no signature: its overloads move together."""
    file = program.inclusions[0].file
    fates = fates_of(program, function)
    return Lifted(header_of(file, fates), remainder_of(file, fates, header_name))
