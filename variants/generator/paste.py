"""Writes a callee's body where it is called, as a statement expression: ({ ...; value; })."""

import re
import textwrap
from typing import NoReturn

from cuda_source import TEMPLATE_ARGUMENTS, CallSite, Definition, Edit, Source, UnsupportedSource
from sections import HINTS, line_directive, macros_before_type, own_macros

SPECIFIERS = (*HINTS, "__device__", "__host__", "constexpr")
# A type, then a name: `float x`, `float* x`, `float *x`, `array<int> x`; and not `a * x`.
DECLARATION = re.compile(
    r"(?:\b(?!return\b|else\b|case\b)\w+|\w>)(?:\s+|[*&]+\s+|\s+[*&]+)(\w+)\s*(?=[=;,:)\[{])"
    r"|,\s*(\w+)\s*=(?!=)"
)
# What follows the call in `f(x).position.y`, and not in `f(x).norm()` or `f(x).items[0]`.
MEMBERS = re.compile(rf"(?:\s*\.\s*\w+)+\b(?!\s*[.\[\w]|{TEMPLATE_ARGUMENTS}\s*\()")


def refuse(source: Source, offset: int, cause: str) -> NoReturn:
    raise UnsupportedSource(source, offset, f"this cannot be pasted, since {cause}")


def names_used(code: str) -> set[str]:
    return set(re.findall(r"(?<![\w.:])(?<!->)[A-Za-z_]\w*", code))


def names_declared(code: str) -> set[str]:
    return {first or later for first, later in DECLARATION.findall(code)}


def refuse_capture(kernel: Source, call: CallSite, callee: Source, definition: Definition) -> None:
    """Once pasted, a name from the callee's file would find the caller's variable of that name."""
    own = callee.code[definition.parameters : definition.end]
    around = next(body for body in kernel.bodies if call.start in body)
    caller = kernel.code[kernel.statement_start(around.start) : call.start]
    if captured := (names_used(own) - names_declared(own)) & names_declared(caller):
        refuse(kernel, call.start, f"the caller's `{min(captured)}` would hide the callee's")
    private = set() if callee.is_header else set(own_macros(callee))
    if leaked := private & (names_used(kernel.code) | set(own_macros(kernel))):
        refuse(kernel, call.start, f"the callee's macro {min(leaked)} would reach the kernel")


def bind_arguments(
    callee: Source, definition: Definition, given: list[str]
) -> tuple[list[str], list[str]]:
    """The statements of an outer scope, which may be none, and those that begin the body's."""
    declared = [item for item in callee.split_list(definition.parameters) if item != "void"]
    if len(declared) != len(given) or any(re.search(r"[=(\[]", item) for item in declared):
        refuse(callee, definition.name, "a parameter has a default, or is an array or a function")
    names = [re.findall(r"\w+", item)[-1] for item in declared]
    # `float x = x;` would read the new x, so an argument that uses such a name is held first.
    held, bound = [], []
    for index, (parameter, argument) in enumerate(zip(declared, given, strict=True)):
        if names_used(argument) & set(names[: index + 1]):
            held.append(f"auto&& given_{names[index]} = {argument};")
            argument = f"given_{names[index]}"
        bound.append(f"{parameter} = {argument};")
    return held, bound


def result_type_of(callee: Source, definition: Definition) -> str:
    unwanted = "|".join([*SPECIFIERS, *macros_before_type(callee, definition)])
    head = re.sub(rf"\b({unwanted})\b", "", callee.code[definition.specifiers : definition.name])
    trailing = callee.code[callee.after_closing(definition.parameters) : definition.body]
    spelled = " ".join((trailing.partition("->")[2] or head).split())
    if spelled.endswith("&"):
        refuse(callee, definition.start, "it returns a reference")
    return spelled


def pasted_body(callee: Source, definition: Definition, label: str, members: str) -> list[str]:
    start, end = definition.body + 1, definition.end - 1
    result_type = result_type_of(callee, definition)
    assign = "" if result_type == "void" else "result_ = "
    returns = list(re.compile(r"\breturn\b([^;]*);").finditer(callee.code, start, end))

    def body(before_value: str, after_value: str) -> str:
        edits = [Edit(0, start, ""), Edit(end, len(callee.text), "")]
        for each in returns:
            value = callee.text[each.start(1) : each.end(1)].lstrip(" ")
            edits.append(Edit(*each.span(), before_value + value + after_value))
        text = textwrap.dedent(callee.edited(edits).rstrip())
        return f"{line_directive(callee, start)}\n{text}"

    result = [f"result_{members};"] if assign else []
    is_last = len(returns) == 1 and callee.statement_start(returns[0].start()) == returns[0].start()
    if not returns or (is_last and not callee.code[returns[0].end() : end].strip()):
        return [body(f"{result_type} {assign}" if assign else "", ";"), *result]
    if re.search(r"(?<![\w)\]])\s*\[[^\]]*\]\s*[({]|\b(struct|class)\b", callee.code[start:end]):
        refuse(callee, returns[0].start(), "some of its returns may be a lambda's")
    opening = [f"{result_type} result_;"] if assign else []
    jumping = body(f"{{ {assign}", f"; goto {label}; }}")
    return [*opening, "{", jumping, "}", f"{label}:;", *result]


def is_indented(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def paste(kernel: Source, call: CallSite, callee: Source, definition: Definition) -> Edit:
    if callee.code.startswith("template", definition.start):
        refuse(callee, definition.start, "it is a template")
    refuse_capture(kernel, call, callee, definition)
    held, bound = bind_arguments(callee, definition, kernel.split_list(call.arguments))
    opening = [f"using namespace {definition.namespace};"] if definition.namespace else []
    # nvcc fails with an internal error on ({ ... }).member, so the member is taken inside.
    access = MEMBERS.match(kernel.code, call.end)
    end = access.end() if access else call.end
    members = "".join(kernel.code[call.end : end].split())
    lines = [*opening, *bound, *pasted_body(callee, definition, f"returned_{call.start}", members)]
    if held:
        lines = [*held, "({", *lines, "});"]
    line = kernel.text[kernel.text.rfind("\n", 0, call.start) + 1 : call.start]
    indent = line[: len(line) - len(line.lstrip())]
    inside = textwrap.indent("\n".join(lines), indent + "  ", is_indented)
    text = f"({{\n{inside}\n{line_directive(kernel, end)}\n{indent}}})"
    return Edit(call.start, end, text)
