"""What a class inherits and holds. Types go by their last name, so the answers err towards more."""

from collections.abc import Callable, Iterable, Iterator

from rewriter.callees import Function
from rewriter.declarations import Declaration, Kind, declarations_of
from rewriter.program import Program


def types_reached(
    program: Program, names: Iterable[str], follow: Callable[[Program, Declaration], Iterable[str]]
) -> list[Declaration]:
    types = [each for each in declarations_of(program) if each.kind is Kind.TYPE]
    found: list[Declaration] = []
    seen: set[str] = set()
    waiting = set(names)
    while waiting:
        seen |= waiting
        named = [each for each in types if waiting.intersection(each.declares)]
        found += named
        waiting = {name for each in named for name in follow(program, each)} - seen
    return found


def names_of_values(program: Program, span: range) -> Iterator[str]:
    """Leaves out what is only pointed or referred to."""
    return (program.words[at] for at in span if program.words[at + 1] not in ("*", "&"))


def names_in_head(program: Program, declared: Declaration) -> Iterator[str]:
    """A class's bases, or what an alias stands for."""
    return names_of_values(program, range(declared.start, declared.body or declared.end))


def names_of_parts(program: Program, declared: Declaration) -> Iterator[str]:
    yield from names_in_head(program, declared)
    for each in declarations_of(program):
        if each.owner is declared and each.kind is not Kind.FUNCTION and "static" not in each.head:
            yield from names_of_values(program, each.span)


def methods_named(program: Program, owner: Declaration, name: str) -> list[Function]:
    return [
        Function(program, each)
        for each in declarations_of(program)
        if each.owner is owner and each.kind is Kind.FUNCTION and each.declares[:1] == [name]
    ]


def copied_by_own_code(program: Program, names: Iterable[str]) -> str | None:
    """Among those types, their bases and their members: one that has a copy constructor."""
    for owner in types_reached(program, names, names_of_parts):
        name = owner.declares[0]
        for each in methods_named(program, owner, name):
            copies = each.parameters and {name, "&"} <= set(each.signature[0].split())
            if copies and not each.trailing("default"):
                return name
    return None


def is_overloaded(method: Function) -> bool:
    """Whether its name may also mean another function, in its class or in a base."""
    program, owner = method.program, method.declaration.owner
    assert owner
    for each in types_reached(program, owner.declares[:1], names_in_head):
        namesakes = methods_named(program, each, method.name.last)
        is_spelt_otherwise = any(other.signature != method.signature for other in namesakes)
        if len(namesakes) > 1 or (is_spelt_otherwise and not method.trailing("override")):
            return True
    return False
