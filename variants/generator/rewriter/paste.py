"""Writes a callee's body where it is called. This alone changes call sites, so it refuses any
call of which the text does not show the function and the meaning."""

import re
import textwrap
from dataclasses import dataclass

from rewriter.callees import Callee, Function, functions_of
from rewriter.declarators import FUNDAMENTAL, is_name, name_at, split_list
from rewriter.edits import Edit, excerpt, replaced, spelled
from rewriter.kernels import all_functions
from rewriter.locals import locals_of, starts_lambda
from rewriter.lookup import encloses, is_member, is_namespace, names_to_bring, refusal
from rewriter.program import Program
from rewriter.qualifiers import declared_plainly
from rewriter.separation import declared
from rewriter.syntax import indented, parts

# Those of the standard library that may return a reference to a temporary argument.
PASSING_THROUGH = {"min", "max", "clamp", "move", "forward", "get"}


@dataclass(frozen=True)
class Call:
    callee: Function
    caller: Function
    start: int
    opening: int


@dataclass(frozen=True)
class Binding:
    declaration: str
    name: str
    argument: str
    is_held: bool  # evaluated first, where the callee's names cannot hide the caller's


def pastable(callee: Callee) -> Function:
    function, *others = callee.definitions
    program, each = function.program, function.declaration
    for holds, cause in [
        (others, "it has several definitions, and only the compiler can choose one"),
        (each.is_templated, "it is a template"),
        (each.owner or is_member(program, function), "it is a member or a friend of a class"),
        (not is_name(function.name.last), "it is an operator"),
        (re.search(r"&$|decltype\(auto", function.result_type), "it returns a reference"),
        (
            any(program.words[at] in "([" for p in function.parameters for at in p.span),
            "a parameter is an array or a function",
        ),
    ]:
        if holds:
            raise refusal(program, function.name.start, cause)
    return function


def calls_of(function: Function) -> list[Call]:
    program, full_name = function.program, function.declaration.full_name
    words = program.words
    namesakes = [name for name in functions_of(program) if name[-1] == full_name[-1]]
    calls = []
    for caller in all_functions(program):
        each = caller.declaration
        for at in range(each.body or each.end, each.end):
            if words[at] != full_name[-1] or words[at - 1] in (".", "->"):
                continue
            start = at
            while words[start - 1] == "::":
                start -= 2 if is_name(words[start - 2]) else 1
            written = (*name_at(program, start).qualifiers, words[at])
            is_local = any(e.name == words[at] and at in e.surely for e in locals_of(caller))
            if full_name[-len(written) :] != written or (is_local and start == at):
                continue
            if words[at + 1] != "(":
                raise refusal(program, at, f"`{words[at]}` is used here without being called")
            rivals = [
                name
                for name in namesakes
                if name != full_name and name[-len(written) :] == written
                if encloses(name[: -len(written)], each.scope)
                or written != full_name
                or is_member(program, caller)
            ]
            if rivals and words[start] != "::":
                raise refusal(program, at, f"this {words[at]} may be {'::'.join(rivals[0])}")
            calls.append(Call(function, caller, start, at + 1))
    return calls


def check_copies(function: Function, calls: list[Call]) -> None:
    """A function has one of each static variable, and each pasted copy would have its own."""
    program, each = function.program, function.declaration
    words = program.words
    is_repeated = len(calls) > 1 or any(
        call.caller.declaration.is_templated or "__global__" not in call.caller.declaration.head
        for call in calls
    )
    for at in range(each.body, each.end) if is_repeated else []:
        nearby = set(words[at - 2 : at + 3])
        if words[at] in ("static", "__shared__") and not nearby & {"extern", "constexpr"}:
            raise refusal(program, at, f"each copy would have a {words[at]} variable of its own")


def may_dangle(program: Program, argument: range) -> bool:
    """A temporary outlives a call, but not the statement that binds a pasted parameter."""
    words = program.words
    own = {f.name.last for f in all_functions(program) if f.result_type.endswith("&")}
    return any(
        words[at + 1] in "(<"
        and (words[at] in own or (words[at - 1] == "::" and words[at] in PASSING_THROUGH))
        for at in argument
    )


def end_of_members(program: Program, at: int) -> int:
    """Past `.position.y`, but not into `.norm()` or `.items[0]`."""
    end = at
    while program.words[end] == "." and is_name(program.words[end + 1]):
        end += 2
    return at if program.words[end] in ("(", "[", ".") else end


def may_need_an_address(call: Call) -> bool:
    """Whether the result is of a class, and is used for more than a copy."""
    program = call.callee.program
    is_whole = program.words[call.start - 1] in ("=", "return", ";", "{", "}")
    is_copied = is_whole and program.words[program.after(call.opening)] == ";"
    is_bound = program.words[call.start - 3] in ("&", "&&")
    result = call.callee.result_type
    is_scalar = result.endswith("*") or set(result.split()) <= FUNDAMENTAL - {"auto"}
    return not is_scalar and (is_bound or not is_copied)


class Paster:
    def __init__(self, program: Program, calls: list[Call]) -> None:
        self.program = program
        self.calls = calls
        self.copies = 0

    def within(self, span: range, around: tuple[Call, ...]) -> list[Edit]:
        """`around` are the calls whose bodies these tokens are being pasted as a part of."""
        edits: list[Edit] = []
        for call in self.calls:
            if call.start in span and not (edits and call.start < edits[-1].stop):
                edits.append(self.pasted(call, around))
        return edits

    def bindings(self, call: Call, around: tuple[Call, ...], hidden: set[str]) -> list[Binding]:
        program, parameters = self.program, call.callee.parameters
        given = split_list(program, call.opening + 1, program.partner[call.opening])
        if len(given) != len(parameters):
            raise refusal(program, call.start, "it leaves an argument to its default")
        bindings = []
        for number, (parameter, argument) in enumerate(zip(parameters, given, strict=True)):
            syntax = parts("boundaries/pasted.cu.j2")
            name = parameter.name or syntax.unnamed(number + 1)
            hidden = hidden | {name}  # `float x = x;` would read the new x
            declaration = f"{spelled(program, parameter.span)} {'' if parameter.name else name}"
            nested = self.within(argument, around)
            text = spelled(program, argument, [Edit(e.start, e.stop, "\0") for e in nested])
            for edit in nested:
                text = text.replace("\0", edit.text, 1)
            is_held = bool(nested) or any(program.words[at] in hidden for at in argument)
            is_reference = is_held or program.words[parameter.name_at - 1] in ("&", "&&")
            if is_reference and may_dangle(program, argument):
                raise refusal(program, argument.start, "this may refer to a temporary")
            bindings.append(Binding(declaration.strip(), name, text, is_held))
        return bindings

    def body(self, call: Call, around: tuple[Call, ...], label: str) -> tuple[str, bool]:
        """Its text, and whether that jumps to the label."""
        program, each = self.program, call.callee.declaration
        words, inside = program.words, range(each.body + 1, each.end - 1)
        returns = [at for at in inside if words[at] == "return"]
        ends = [program.find((";",), at, each.end) for at in returns]
        jumps = bool(returns) and not (
            len(returns) == 1 and ends[0] == inside[-1] and words[returns[0] - 1] in ";{}"
        )
        if jumps and any(
            starts_lambda(program, at) or words[at] in ("struct", "class") for at in inside
        ):
            raise refusal(program, returns[0], "some of its returns may be a lambda's")
        syntax = parts("boundaries/pasted.cu.j2")
        result = call.callee.result_type
        edits = self.within(inside, (*around, call))
        for start, end in zip(returns, ends, strict=True):
            edits.append(replaced(start, " ".join(syntax.for_return(result, jumps).split())))
            edits += [replaced(end, syntax.after_return(label))] if jumps else []
        return textwrap.dedent(excerpt(program, each.body, edits).rstrip()), jumps

    def pasted(self, call: Call, around: tuple[Call, ...]) -> Edit:
        program = self.program
        if any(outer.callee is call.callee for outer in around):
            raise refusal(program, call.start, "it is recursive")
        sites = [(each.caller, each.start) for each in (call, *around)]
        brought = sorted({name for site in sites for name in names_to_bring(call.callee, *site)})
        self.copies += 1
        syntax = parts("boundaries/pasted.cu.j2")
        label = syntax.label(self.copies)
        bindings = self.bindings(call, around, {name[-1] for name in brought})
        body, jumps = self.body(call, around, label)
        opening = call.callee.declaration.body
        closed = program.after(call.opening)
        members = range(closed, end_of_members(program, closed))
        text = syntax.pasted(
            callee=spelled(program, range(call.start, call.opening)),
            brought=[(name, is_namespace(program, name)) for name in brought],
            bindings=bindings,
            result=call.callee.result_type,
            path=program.path_of(opening),
            line=program.line_of(opening),
            body=body,
            label=label if jumps else "",
            members=spelled(program, members),
            needs_address=not members and may_need_an_address(call),
        )
        inclusion, line = program.places[call.start]
        written = inclusion.file.text[inclusion.file.line_starts[line - 1] :].partition("\n")[0]
        indent = written[: len(written) - len(written.lstrip())]
        return Edit(call.start, members.stop, indented(text, indent).lstrip())


def pasted(program: Program, callees: list[Callee]) -> list[Edit]:
    functions = [pastable(callee) for callee in callees if callee.definitions]
    calls = []
    for function in functions:
        calls += (own := calls_of(function))
        check_copies(function, own)
    if not calls:
        raise refusal(program, functions[0].name.start, "nothing calls it by name")
    paster = Paster(program, sorted(calls, key=lambda call: call.start))
    # With only prototypes left, the compiler reports any call that was missed.
    edits = [edit for each in functions for edit in declared(each)]
    edits += [edit for each in callees for edit in declared_plainly(each)]
    for caller in dict.fromkeys(call.caller for call in paster.calls):
        if caller not in functions:
            edits += paster.within(caller.declaration.span, ())
    return edits
