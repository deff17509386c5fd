"""Makes each name in a pasted body mean what it meant in the callee, or says why it cannot."""

from functools import cache

from rewriter.callees import Function, functions_of
from rewriter.declarations import Declaration, Kind, Scope, declarations_of
from rewriter.locals import free_names, locals_of
from rewriter.program import Program, UnsupportedSource


def refusal(program: Program, at: int, cause: str) -> UnsupportedSource:
    return program.unsupported(at, f"this cannot be pasted, since {cause}")


@cache
def declarations_by_name(program: Program) -> dict[str, list[Declaration]]:
    found: dict[str, list[Declaration]] = {}
    for each in declarations_of(program):
        for name in each.declares:
            found.setdefault(name, []).append(each)
    return found


def encloses(outer: Scope, inner: Scope) -> bool:
    return inner[: len(outer)] == outer


def is_member(program: Program, function: Function) -> bool:
    same = functions_of(program)[function.declaration.full_name]
    return any(each.declaration.owner and "friend" not in each.declaration.head for each in same)


def is_namespace(program: Program, name: Scope) -> bool:
    same = declarations_by_name(program)[name[-1]]
    return any(each.kind is Kind.NAMESPACE and each.scope == name[:-1] for each in same)


def directives_seen(function: Function, at: int) -> set[str]:
    """The namespaces that a using-directive opens to that token of the function."""
    program, each = function.program, function.declaration
    words = program.words
    starts = [
        outer.start
        for outer in declarations_of(program)
        if outer.start < each.start and encloses(outer.scope, each.scope)
    ]
    return {
        "".join(words[start + 2 : program.find((";",), start, program.size)])
        for start in (*starts, *range(each.body, at))
        if words[start : start + 2] == ["using", "namespace"]
    }


def overloads_before(program: Program, name: Scope, at: int) -> set[tuple[str, ...]]:
    return {f.signature for f in functions_of(program).get(name, []) if f.declaration.start < at}


def check_surroundings(callee: Function, caller: Function, call: int, names: set[str]) -> None:
    """Those parts of the two places' surroundings that no declaration could make alike."""
    program, own = callee.program, callee.declaration
    if opened := directives_seen(callee, own.body) ^ directives_seen(caller, call):
        raise refusal(program, call, f"only one of the two is `using namespace {min(opened)}`")
    first, last = sorted((own.start, call))
    for each in declarations_of(program):
        if first < each.start < last and each.kind is Kind.FUNCTION and each is not own:
            name = each.full_name
            if name[-1] not in names or not encloses(each.scope, own.scope):
                continue
            if overloads_before(program, name, first) != overloads_before(program, name, last):
                raise refusal(program, each.start, f"only one of the two sees this `{name[-1]}`")
    # The body is written out expanded, and must not be expanded again.
    macros = {name for each in program.inclusions for name in each.file.macros}
    if macro := macros.intersection(program.words[own.parameters : own.end]):
        raise refusal(program, call, f"the macro {min(macro)} could change the callee's text")


def names_to_bring(callee: Function, caller: Function, call: int) -> list[Scope]:
    """The full names that need a using-declaration at the call."""
    program, own = callee.program, callee.declaration
    names = free_names(callee)
    check_surroundings(callee, caller, call, names)
    hiding = {local.name for local in locals_of(caller) if call in local.at_most}
    in_class = is_member(program, caller) or bool(caller.declaration.owner)
    known = declarations_by_name(program)
    brought = []
    for name in sorted(names | {name for name in known if name.startswith("operator")}):
        same = known.get(name, [])
        seen = [
            each.scope
            for each in same
            if encloses(each.scope, own.scope) and not each.owner and each.start < own.start
        ]
        home = max(seen, key=len, default=())
        is_nearer = any(
            len(each.scope) > len(home) and encloses(each.scope, caller.declaration.scope)
            for each in same
        )
        # A member of any class may be one that the caller's class inherits.
        is_inherited = in_class and any(each.owner for each in same)
        is_hidden = name in names and (name in hiding or is_nearer or is_inherited)
        if is_hidden and not seen:
            raise refusal(program, call, f"the caller's `{name}` would hide the callee's")
        if is_hidden or not encloses(home, caller.declaration.scope):
            brought.append((*home, name))
    return brought
