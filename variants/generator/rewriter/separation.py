"""Puts the callee in a unit of its own.

Where the kernel's unit holds the callee's definition, that unit keeps only the declaration, and a
copy of the whole unit defines it. So the callee still sees the macros, types and helpers that it
saw before. The copy gives the link nothing else of its own, and shares every variable.
"""

from pathlib import Path
from typing import Any

from rewriter.callees import Callee, Function, functions_of
from rewriter.declarations import Declaration, Kind, declarations_of
from rewriter.declarators import INLINING, KERNEL_ATTRIBUTES, SPACES
from rewriter.edits import Edit, after, before, excerpt, replaced, spelled
from rewriter.program import Program
from rewriter.qualifiers import declared_plainly, requalified
from rewriter.syntax import parts

DEVICE_VARIABLE = {"__device__", "__constant__", "__managed__", "__shared__"}


def syntax() -> Any:
    return parts("boundaries/own_unit.cu.j2")


def needs_its_body(callee: Callee) -> bool:
    """To deduce its return type, or for constant expressions. It then needs a forwarder."""
    return any(
        not each.is_constructor and (each.is_deduced or "constexpr" in each.declaration.head)
        for each in callee.definitions
    )


def needs_its_callers(program: Program, callee: Callee) -> bool:
    """A template is compiled only for the arguments that its own unit uses or lists."""
    names = set(callee.full_name[-2:])
    return any(each.declaration.is_templated for each in callee.definitions) and not any(
        each.is_instantiation and names.intersection(program.words[each.start : each.end])
        for each in declarations_of(program)
    )


def declared(function: Function) -> list[Edit]:
    """Only its prototype is left, or nothing where its class or namespace has one."""
    each = function.declaration
    is_specialised = function.program.words[each.start : each.start + 3] == ["template", "<", ">"]
    if function.name.qualifiers and not is_specialised:
        return [replaced(each.span)]
    return [
        *requalified(function),
        *map(replaced, function.leading("constexpr")),
        replaced(range(each.body, each.end), syntax().no_body),
    ]


def may_be_virtual(function: Function) -> bool:
    each = function.declaration
    if not each.owner or each.is_templated or each.head & {"static", "friend"}:
        return False
    return not function.is_constructor and ("virtual" in each.head or each.owner.has_bases)


def defined_after_its_class(function: Function, qualifier: str) -> list[Edit]:
    """The other units expect the vtable beside the first virtual function that is not inline."""
    program, each = function.program, function.declaration
    outer = each
    while outer.owner:
        outer = outer.owner
    arrow = program.find(("->", "override", "final"), function.trailer.start, function.trailer.stop)
    text = syntax().member(
        path=program.path_of(each.body),
        line=program.line_of(each.body),
        qualifiers=[qualifier, *sorted(each.head & SPACES)],
        classes=each.scope[len(outer.scope) :],
        declarator=spelled(program, range(function.name.start, arrow), function.without_defaults()),
        result=function.result_type,
        body=excerpt(program, each.body, []),
    )
    return [*declared(function), after(outer.end - 1, f"\n{text}")]


def defined(function: Function, qualifier: str) -> list[Edit]:
    each = function.declaration
    if may_be_virtual(function):
        return defined_after_its_class(function, qualifier)
    if each.owner or each.is_templated:
        qualifier = f"{syntax().always_compiled} {qualifier}".strip()
    return [*requalified(function, qualifier), *map(replaced, function.leading("constexpr"))]


def separated(callee: Callee, home: Path | None, qualifier: str) -> list[Edit]:
    """In the unit of that callee file, or in the kernel's."""
    is_home = home in callee.definitions.values()
    edits = declared_plainly(
        callee, f"{syntax().always_compiled} {qualifier}".strip() if is_home else ""
    )
    edits += [replaced(at) for each in callee.prototypes for at in each.leading("constexpr")]
    for function, own in callee.definitions.items():
        edits += defined(function, qualifier) if own == home else declared(function)
    if not is_home:
        edits += [
            replaced(each.declaration.span)
            for each in callee.instantiations
            if each.program.words[each.declaration.start] != "extern"
        ]
    return edits


def made_inline(program: Program, each: Declaration) -> list[Edit]:
    stop = each.name.start if each.name and not each.body else each.body or each.end
    words = program.outermost(each.specifiers, stop)
    edits = [replaced(at) for at in words if program.words[at] == "static"]
    return edits + (
        []
        if each.head & INLINING - {"__noinline__"}
        else [before(each.specifiers, f"{syntax().shared} ")]
    )


def is_state(program: Program, each: Declaration, target: str) -> bool:
    """Whether two copies of it could come to differ."""
    if each.owner or each.is_instantiation or "__global__" in each.head:
        return False
    if each.kind is Kind.FUNCTION:
        own = {"static", "__shared__"}.intersection(program.words[each.body : each.end])
        return "static" in each.head and bool(each.body and own)
    is_constant = "constexpr" in each.head or ("const" in each.head and "*" not in each.head)
    is_declared_only = "extern" in each.head and "=" not in program.words[each.start : each.end]
    # The host compiler's view has no __device__ where a portable header defines it away.
    is_compiled = target == "cpu" or bool(each.head & DEVICE_VARIABLE)
    is_private = is_constant and "extern" not in each.head
    return each.is_variable and is_compiled and not (is_private or is_declared_only)


def others_in(program: Program, roots: set[Path], callees: list[Callee]) -> list[Declaration]:
    """All that those files and their headers declare, but for the callees."""
    taken = {f.declaration for each in callees for f in (*each.definitions, *each.prototypes)}
    return [
        each
        for each in declarations_of(program)
        if program.places[each.start][0].root in roots and each not in taken
    ]


def shared(program: Program, roots: set[Path], callees: list[Callee], target: str) -> list[Edit]:
    """For each unit that holds those files: their variables become one at the link."""
    edits = []
    for each in others_in(program, roots, callees):
        if each.kind is Kind.NAMESPACE and program.words[each.start : each.body] == ["namespace"]:
            edits.append(replaced(each.start, syntax().named_namespace))
        elif is_state(program, each, target):
            edits += made_inline(program, each)
    return edits


def as_plain_function(kernel: Function) -> list[Edit]:
    """It still instantiates the templates that it calls, and is then dropped."""
    program, each = kernel.program, kernel.declaration
    is_instance = each.is_instantiation or program.words[each.start + 1 : each.start + 3] == [
        "<",
        ">",
    ]
    is_private = is_instance or bool(each.head & {"static", "friend", "inline"})
    edits = [
        replaced(at, syntax().former_kernel(is_private, bool(each.templates)))
        for at in kernel.leading("__global__")
    ]
    for at in kernel.head:
        word = program.words[at]
        if word in KERNEL_ATTRIBUTES:
            edits.append(replaced(range(at, program.after(at + 1))))
        elif word == "__grid_constant__" or (word == "extern" and not is_instance):
            edits.append(replaced(range(at, at + 1 + program.words[at + 1].startswith('"'))))
    return edits


def copied(program: Program, roots: set[Path], callees: list[Callee]) -> list[Edit]:
    """For a unit that repeats those files: their functions and kernels are another unit's."""
    edits = []
    others = set(others_in(program, roots, callees))
    for function in (each for functions in functions_of(program).values() for each in functions):
        each = function.declaration
        if each not in others:
            continue
        if "__global__" in each.head:
            edits += as_plain_function(function)
        elif each.body and not each.owner and not each.head & {"static", "constexpr"}:
            edits += made_inline(program, each)
            if each.full_name == ("main",):
                edits.append(replaced(function.name.span, syntax().former_main))
                edits.append(before(each.end - 1, syntax().main_returns))
        for at in range(each.body or each.end, each.end):
            if program.words[at] == "<<<":
                closing = (
                    end
                    for end in program.outermost(at, each.end)
                    if program.words[end : end + 4] == [">", ">", ">", "("]
                )
                edits.append(replaced(range(at, next(closing, at) + 3)))
    return edits
