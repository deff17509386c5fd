"""The names that a function declares for itself, and those that it takes from outside."""

from collections.abc import Iterator
from dataclasses import dataclass

from rewriter.callees import Function
from rewriter.declarators import (
    CLASS_KEYS,
    after_type,
    declared_at,
    is_name,
    parameters_in,
    split_list,
)
from rewriter.program import Program

CONDITIONS = ("for", "if", "while", "switch", "constexpr")


@dataclass(frozen=True)
class Local:
    """A statement's extent is not always plain, so its scope has an inner and an outer bound."""

    name: str
    surely: range
    at_most: range


def starts_lambda(program: Program, at: int) -> bool:
    words = program.words
    follows_value = is_name(words[at - 1]) or words[at - 1] in (")", "]", "[", "auto", "&", "&&")
    return words[at] == "[" and not follows_value and words[program.after(at)] in ("(", "{", "<")


def declared_by(program: Program, start: int, stop: int) -> Iterator[int]:
    """The names of the statement there, if it is a declaration."""
    words = program.words
    while words[start] in ("case", "default") or words[start + 1] == ":":
        start = program.find((":",), start, stop) + 1
    if words[start] == "using":
        yield program.find(("=",), start, stop) - 1
        return
    if words[start] in CLASS_KEYS and (opening := program.find(("{",), start, stop)) < stop:
        yield from range(start, opening)
        yield from (
            program.outermost(opening + 1, program.partner[opening])
            if words[start] == "enum"
            else ()
        )
        yield from range(program.after(opening), stop)
        return
    end = after_type(program, start)
    for item in split_list(program, end, stop) if end else []:
        at = declared_at(program, item.start)
        if words[at] == "[" and words[at - 1] in ("auto", "&", "&&", "const"):
            yield from range(at + 1, program.partner[at])
        elif is_name(words[at]) and words[at + 1] in ("=", ";", ",", ":", "(", "[", "{", ")"):
            yield at
        else:
            return


def locals_in(program: Program, opening: int, block_end: int) -> Iterator[Local]:
    """Within that bracket, which lies in the block that ends there."""
    words = program.words
    closing = program.partner[opening]
    inside = list(program.outermost(opening + 1, closing))
    names: list[int] = []
    sure_end = closing
    if words[opening] == "{" and (len(inside) < 2 or any(words[at] in (";", "{") for at in inside)):
        block_end = closing
        # A list of initialisers has no `;` of its own.
        for at in [opening, *(at for at in inside if words[at] in (";", "{"))]:
            start = at + 1 if at == opening else program.after(at)
            if (stop := program.find((";",), start, closing)) < closing:
                names += declared_by(program, start, stop)
    elif words[opening] == "(" and words[opening - 1] in CONDITIONS:
        stop = program.find((";",), opening + 1, closing)
        # `if (a && b)` declares nothing.
        if stop < closing or program.find(("=", ":", "{"), opening + 1, closing) < closing:
            names += declared_by(program, opening + 1, stop)
        sure_end = program.after(program.find(("{", ";"), closing + 1, block_end))
    elif starts_lambda(program, opening):
        body = program.find(("{",), closing + 1, block_end)
        names += [at for at in inside if words[at + 1] == "="]
        for at in range(closing + 1, body):
            if words[at] == "(" and words[at - 1] in ("]", ">") or at == closing + 1 != body:
                names += [each.name_at for each in parameters_in(program, at) if each.name]
        sure_end = block_end = program.after(body)
    for at in names:
        if is_name(words[at]):
            yield Local(words[at], range(at, sure_end), range(at, block_end))
    for at in inside:
        if at in program.partner:
            yield from locals_in(program, at, block_end)


def locals_of(function: Function) -> list[Local]:
    program, each = function.program, function.declaration
    parameters = [*function.parameters]
    for outer in (each, each.owner):
        parameters += [
            p for at in (outer.templates if outer else []) for p in parameters_in(program, at)
        ]
    found = [Local(p.name, range(p.name_at, each.end), each.span) for p in parameters if p.name]
    for at in program.outermost(each.body, each.end):
        found += locals_in(program, at, each.end) if at in program.partner else []
    return found


def free_names(function: Function) -> set[str]:
    """Those in its types and its body that are looked up outside it."""
    words, each = function.program.words, function.declaration
    own = locals_of(function)
    spans = [*function.result_spans, range(each.parameters, each.end)]
    return {
        words[at]
        for span in spans
        for at in span
        if is_name(words[at])
        and words[at - 1] not in (".", "->", "::")
        and not any(local.name == words[at] and at in local.surely for local in own)
    }
