"""Patches that put a direct call beside an indirect one, behind a test for its target.

They only insert text, so the patches for several targets of one call nest.
"""

import os
import re
from pathlib import Path

from rewriter.callees import Function, functions_of, parts_of
from rewriter.classes import copied_by_own_code, is_overloaded
from rewriter.declarations import Declaration, Kind, declarations_of
from rewriter.declarators import is_name, split_list
from rewriter.files import SourceFile, reached_headers
from rewriter.program import Program
from rewriter.spelling import (
    CannotChange,
    Spelling,
    Splice,
    has_directive,
    indent_at,
    line_start,
)
from rewriter.syntax import parts

SOURCE_SUFFIXES = (".cu", ".cpp", ".cc", ".cxx", ".c")


def file_of(program: Program, index: int) -> SourceFile:
    return program.places[index][0].file


def calls_on(program: Program, path: Path, line: int) -> list[int]:
    """The `(` of each call whose statement reaches that line."""
    inclusion = next((each for each in program.inclusions if each.file.path == path), None)
    on_line = inclusion.lines.get(line, []) if inclusion else []
    if not on_line:
        return []
    start, stop = on_line[0], on_line[-1]
    while program.words[start - 1] not in (";", "{", "}", ""):
        start -= 1
    while program.words[stop] not in (";", "{", "}", ""):
        stop += 1
    bodies = [
        range(each.body, each.end)
        for each in declarations_of(program)
        if each.kind is Kind.FUNCTION and each.body and each.body < stop and each.end > start
    ]
    return [
        at
        for at in range(start, stop)
        if program.words[at] == "(" and any(at in body for body in bodies)
    ]


def has_all_arguments(function: Function, opening: int) -> bool:
    program = function.program
    given = split_list(program, opening + 1, program.partner[opening])
    return len(given) == len(function.parameters)


def operand_before(program: Program, stop: int) -> range:
    """As in `scene.shapes[i]` or `(*world)`. The patch evaluates it twice."""
    words, at = program.words, stop
    while True:
        if words[at - 1] == "]":
            at = program.partner[at - 1]
            continue
        at = program.partner[at - 1] if words[at - 1] == ")" else at - 1
        if words[at - 1] not in (".", "->", "::"):
            break
        at -= 1
    for each in range(at, stop):
        is_call = words[each] == "(" and (is_name(words[each - 1]) or words[each - 1] in ">])")
        assigns = words[each].endswith("=") and words[each] not in ("==", "!=", "<=", ">=")
        if is_call or assigns or words[each] in ("++", "--"):
            raise CannotChange("what it is called through may have a side effect")
    return range(at, stop)


def outermost_around(program: Program, index: int) -> Declaration:
    return next(each for each in declarations_of(program) if index in each.span)


def include_before(spelling: Spelling, index: int, header: str) -> Splice:
    """After the includes that the declaration around that token follows, or above its comment."""
    start = outermost_around(spelling.program, index).start
    item = spelling.items(range(start, start + 1))[0]
    file, line = item.file, parts("tuned.j2").include(header)
    earlier = [each for each in file.directives if each.start < item.start]
    if earlier and earlier[-1].name in ("include", "define", "pragma", "endif"):
        last = earlier[-1]
        if last.name != "pragma" or last.is_pragma_once:
            return Splice(file, last.end, last.end, "\n" * (1 + (last.name != "include")) + line)
    above = [file.line_of(each.end) for each in earlier]
    above += [number for number in file.tokens_by_line if number < file.line_of(item.start)]
    offset = file.line_starts[max(above, default=0)]
    return Splice(file, offset, offset, f"{line}\n" + "\n" * (file.text[offset] != "\n"))


def brought_into_view(spelling: Spelling, needed: range, call: int, name: str) -> list[Splice]:
    """Each unit that includes the call must have read those tokens before it."""
    program = spelling.program
    own, other = file_of(program, call), file_of(program, needed.start)
    is_earlier = needed.start < call
    folders = tuple({each.file.path.parent for each in program.inclusions})
    is_shared = own is not program.inclusions[0].file
    if is_earlier and (
        own is other or not is_shared or other.path in reached_headers(own.path, folders)
    ):
        return []
    is_guarded = other.is_read_once or [d.name for d in other.directives[:2]] == [
        "ifndef",
        "define",
    ]
    if own is other or not is_guarded or other.path.suffix in SOURCE_SUFFIXES:
        if is_earlier:
            return []
        raise CannotChange(f"{name} is declared after the call")
    return [include_before(spelling, call, f'"{os.path.relpath(other.path, own.path.parent)}"')]


def type_test(spelling: Spelling, owner: Declaration, method: Function) -> list[Splice]:
    program = spelling.program
    name = owner.declares[0]
    closing = program.partner[owner.body]
    file, (brace, _) = file_of(program, closing), spelling.extent(range(closing, closing + 1), name)
    spaces = (range(at, at + 1) for at in method.leading("__host__", "__device__"))
    items = dict.fromkeys(item for span in spaces for item in spelling.items(span))
    labels = [
        at
        for at in program.outermost(owner.body + 1, closing)
        if program.words[at] in ("public", "protected", "private") and program.words[at + 1] == ":"
    ]

    def indent_of(index: int) -> str:
        return indent_at(file, spelling.items(range(index, index + 1))[0].start)

    is_public = program.words[labels[-1]] == "public" if labels else "struct" in owner.head
    outer, inner = indent_at(file, brace), indent_of(method.declaration.start)
    text = parts("tuned.j2").type_test(
        name=name,
        spaces=" ".join(file.text[item.start : item.end] for item in items),
        indent=inner if inner != outer else outer + "  ",
        label=None if is_public else indent_of(labels[-1]) if labels else outer,
    )
    is_alone = not file.text[line_start(file, brace) : brace].strip()
    at = line_start(file, brace) if is_alone else brace
    return [
        Splice(file, at, at, f"\n{text}\n" if is_alone else f"\n{text}\n{outer}"),
        include_before(spelling, owner.start, "<new>"),
    ]


def beside(spelling: Spelling, callee: range, test: str, direct: str) -> list[Splice]:
    program, words = spelling.program, spelling.program.words
    call = range(callee.start, program.after(callee.stop))
    start, end = spelling.extent(call, "the call")
    opening, _ = spelling.extent(range(callee.stop, call.stop), "the call")
    file = file_of(program, call.start)
    if has_directive(file, start, end):
        raise CannotChange("there is a directive inside the call")
    is_whole = words[call.start - 1] in ("(", ",", "=", "return", ";", "{", "}") and (
        words[call.stop] in (")", ",", ";")
    )
    text = parts("tuned.j2").either(test, direct + file.text[opening:end], indent_at(file, start))
    if is_whole:
        return [Splice(file, start, start, text)]
    return [Splice(file, start, start, f"({text}"), Splice(file, end, end, ")")]


def written(spelling: Spelling, span: range) -> str:
    start, end = spelling.extent(span, "the call")
    return file_of(spelling.program, span.start).text[start:end]


def for_method(spelling: Spelling, method: Function, spelt: str, opening: int) -> list[Splice]:
    """`spelt` is its qualified name, with the arguments of its class's template."""
    program, owner = spelling.program, method.declaration.owner
    words, syntax = program.words, parts("tuned.j2")
    if not owner or words[opening - 1] != method.name.last or words[opening - 2] == "::":
        return []
    if is_overloaded(method):
        raise CannotChange(f"{method.name.last} is overloaded, so a direct call may find another")
    if not has_all_arguments(method, opening):
        raise CannotChange("the call leaves out an argument, whose default may differ by class")
    class_name = spelt.rpartition("::")[0]
    if copied := copied_by_own_code(program, re.findall(r"\w+", class_name)):
        raise CannotChange(f"{copied} has a copy constructor, which the test of the type would run")
    callee, pointer = range(opening - 1, opening), "this"
    if words[opening - 2] in (".", "->"):
        operand = operand_before(program, opening - 2)
        callee = range(operand.start, opening)
        pointer = "&" * (words[opening - 2] == ".") + written(spelling, operand)
    is_const = bool(method.trailing("const"))
    direct = syntax.direct_method(class_name, method.name.last, pointer, is_const)
    return [
        *beside(spelling, callee, syntax.has_type(class_name, pointer), direct),
        *type_test(spelling, owner, method),
        *brought_into_view(spelling, owner.span, opening, class_name),
    ]


def is_variable(program: Program, index: int) -> bool:
    """A function's name is followed by `(` wherever the user's files have it, as a rule."""
    word, words = program.words[index], program.words
    known = (each for each in declarations_of(program) if word in each.declares[:1])
    if not is_name(word) or any(each.kind in (Kind.FUNCTION, Kind.TYPE) for each in known):
        return False
    return any(each == word and words[at + 1] != "(" for at, each in enumerate(words))


def for_pointer(spelling: Spelling, function: Function, spelt: str, opening: int) -> list[Splice]:
    program, words = spelling.program, spelling.program.words
    last = opening - 1
    is_dereferenced = words[last] == ")" and words[program.partner[last] + 1] == "*"
    is_pointer = is_dereferenced or words[last] == "]" or is_variable(program, last)
    if not is_pointer or not has_all_arguments(function, opening):
        return []
    callee = operand_before(program, opening)
    test = parts("tuned.j2").points_to(written(spelling, callee), spelt)
    return [
        *beside(spelling, callee, test, spelt),
        *brought_into_view(spelling, function.declaration.span, opening, spelt),
    ]


def with_direct_call(spelling: Spelling, target: str, path: Path, line: int) -> list[Splice]:
    """The machine code lists more targets than a call can have, so most requests do not apply."""
    program = spelling.program
    spelt = target.replace("(anonymous namespace)::", "")
    declared = functions_of(program).get(parts_of(spelt), [])
    members = [each for each in declared if each.declaration.owner]
    splices: list[Splice] = []
    for each in members or declared[:1]:
        is_method = each.declaration.owner and "static" not in each.declaration.head
        for opening in calls_on(program, path, line):
            splices += (for_method if is_method else for_pointer)(spelling, each, spelt, opening)
        if splices:
            return splices
    raise CannotChange("")
