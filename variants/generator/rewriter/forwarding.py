"""Puts a force-inlined forwarder where the callee was, so that every call takes the same route.

The callee's body moves to a twin: a function of another name, declared wherever the callee is. So
the twin has the callee's class, namespace, friends and templates, and no call site changes.
"""

import re
from dataclasses import dataclass
from typing import Any

from rewriter.callees import Callee, Function, functions_of
from rewriter.declarators import CV, FUNDAMENTAL, Parameter
from rewriter.edits import Edit, after, before, replaced, spelled
from rewriter.qualifiers import declared_plainly, for_prototype, requalified
from rewriter.syntax import parts

SIGNS = {
    **{"(": "call", "[": "index", "+": "plus", "-": "minus", "*": "star", "/": "slash"},
    **{"%": "percent", "^": "caret", "&": "and", "|": "or", "~": "tilde", "!": "not"},
    **{"=": "equals", "<": "less", ">": "greater", ",": "comma"},
}


@dataclass(frozen=True)
class Passed:
    """A parameter, as the forwarder hands it on."""

    name: str
    is_pack: bool
    may_move: bool


def twin_name(function: Function) -> str:
    words = [SIGNS.get(word, word) for word in re.findall(r"\w+|\S", function.name.last)]
    return str(parts("forwarder.cu.j2").twin_name("_".join(w for w in words if w.isidentifier())))


def as_twin(function: Function, qualifier: str) -> list[Edit]:
    declaration = function.declaration
    name = twin_name(function)
    if function.is_conversion:
        result = spelled(function.program, function.name.span[1:])
        edits = [before(function.name.start, f"{result} "), replaced(function.name.span, name)]
    else:
        edits = [replaced(function.name.span, name)]
    edits += map(replaced, function.leading("virtual", "explicit"))
    edits += map(replaced, function.trailing("override", "final"))
    edits += [replaced(range(at, function.head.stop)) for at in function.trailing("=")]
    if declaration.body:
        # Only its arguments' types lead to a friend that its class defines.
        edits += [
            replaced(at, parts("forwarder.cu.j2").for_friend) for at in function.leading("friend")
        ]
    return requalified(function, qualifier) + edits


def may_move(function: Function, parameter: Parameter) -> bool:
    before_name = function.program.words[parameter.span.start : parameter.name_at]
    return [word for word in ["", *before_name] if word not in CV][-1] not in {
        *FUNDAMENTAL,
        "*",
        "&",
    } - {"auto"}


def is_alone(callee: Callee, function: Function) -> bool:
    """Whether the twin's name alone gives a plain function type."""
    same = functions_of(function.program)[callee.full_name]
    return not function.trailing("noexcept", "throw") and all(
        each.signature == function.signature and not each.declaration.templates for each in same
    )


def named(
    function: Function, parameters: list[Parameter], kind: str
) -> tuple[list[Passed], list[Edit]]:
    passed, edits = [], []
    for number, each in enumerate(parameters, start=1):
        name = each.name or str(parts("forwarder.cu.j2").unnamed(kind, number))
        passed.append(Passed(name, each.is_pack, may_move(function, each)))
        edits += [] if each.name else [after(each.name_at - 1, f" {name}")]
    return passed, edits


def forwarder(callee: Callee, function: Function, route: Any) -> list[Edit]:
    program, declaration = function.program, function.declaration
    if function.is_constructor:
        raise program.unsupported(
            function.name.start, "C++ gives a constructor or a destructor no address to call"
        )
    syntax = parts("forwarder.cu.j2")
    in_class = callee.prototype_of(function).declaration
    has_this = bool(in_class.owner) and not in_class.head & {"static", "friend"}
    arguments, edits = named(function, function.parameters, "argument")
    template_arguments, more = named(function, function.template_parameters, "parameter")
    packs = [place for place, each in enumerate(template_arguments) if each.is_pack]
    edits += more + requalified(function, syntax.qualifier)

    # Where the body names the callee, the forwarder must be declared before the twin.
    announced = []
    is_first = not declaration.owner and not function.name.qualifiers
    if is_first and function.name.last in program.words[declaration.body : declaration.end]:
        head = spelled(program, function.head, edits)
        announced = [before(declaration.start, f"{syntax.prototype(head)} ")]
        edits += function.without_defaults()

    text = syntax.forwarder(
        route=route,
        head=spelled(program, function.head, edits),
        twin=twin_name(function),
        written_arguments=spelled(program, range(function.name.span.stop, function.name.end)),
        template_arguments=template_arguments[: packs[0] + 1] if packs else template_arguments,
        arguments=arguments,
        is_alone=is_alone(callee, function),
        has_this=has_this,
        this_qualifiers=[
            program.words[at] for at in function.trailing("const", "volatile", "&", "&&")
        ],
        is_constexpr="constexpr" in declaration.head,
    )
    qualifier = syntax.twin_qualifier(route, has_this)
    return [*announced, *as_twin(function, qualifier), after(declaration.end - 1, f"\n{text}")]


def twins_declared(callee: Callee, route: Any) -> list[Edit]:
    syntax = parts("forwarder.cu.j2")
    edits = []
    for each in callee.prototypes:
        declaration = each.declaration
        if each.is_constructor or each.program.words[each.head.stop - 1] in ("delete", "default"):
            continue
        has_this = bool(declaration.owner) and "static" not in declaration.head
        qualifier = for_prototype(each, syntax.twin_qualifier(route, has_this))
        head = spelled(each.program, each.head, as_twin(each, qualifier))
        edits.append(after(declaration.end - 1, f" {syntax.prototype(head)}"))
    return edits


def forwarded(callee: Callee, route: Any) -> list[Edit]:
    """`route` is the template of a way to reach a function."""
    qualifier = parts("forwarder.cu.j2").qualifier
    return [
        *(edit for each in callee.definitions for edit in forwarder(callee, each, route)),
        *declared_plainly(callee, qualifier),
        *twins_declared(callee, route),
    ]
