"""Changes to a unit's kernels, and to its host code where the host compiler builds it."""

import re
from pathlib import Path

from rewriter.callees import Function, functions_of, parts_of
from rewriter.edits import Edit, after, replaced, spelled
from rewriter.program import Program, UnsupportedSource
from rewriter.syntax import parts

RUNTIME_CALL = re.compile(r"cuda[A-Z]\w+")


def all_functions(program: Program) -> list[Function]:
    return [each for functions in functions_of(program).values() for each in functions]


def kernels_of(program: Program) -> list[Function]:
    return [each for each in all_functions(program) if "__global__" in each.declaration.head]


def bounded(program: Program, bounds: str) -> list[Edit]:
    """Each kernel gets those launch bounds in place of its own."""
    edits = []
    attribute = parts("controls/launch_bounds.cu.j2").attribute(bounds)
    for kernel in kernels_of(program):
        edits += [after(at, f" {attribute}") for at in kernel.leading("__global__")]
        old = [*kernel.leading("__launch_bounds__"), *kernel.trailing("__launch_bounds__")]
        edits += [replaced(range(at, program.after(at + 1))) for at in old]
    return edits


def kernel_name(program: Program, path: Path, entry: str) -> str:
    """As C++ spells it outside any namespace. A template is named by its instantiation."""
    wanted = parts_of(entry)
    names = set()
    for kernel in kernels_of(program):
        each = kernel.declaration
        if entry and each.full_name[-len(wanted) :] != wanted:
            continue
        arguments = spelled(program, range(kernel.name.span.stop, kernel.name.end))
        if "<" in entry:
            arguments = entry[entry.index("<") :]
        if arguments or not (each.templates or each.is_instantiation):
            names.add("::".join(each.full_name) + arguments)
    if len(names) != 1:
        cause = f"its kernels are {', '.join(sorted(names))}" if names else "it names no kernel"
        raise UnsupportedSource(path, 1, f"{cause}, and the CPU needs one; see `entry`")
    return names.pop()


def for_host_compiler(program: Program) -> list[Edit]:
    syntax = parts("cpu.j2")
    words = program.words
    # As a macro, __noinline__ would break the attribute of that name in libstdc++'s headers.
    edits = [
        replaced(at, syntax.noinline)
        for at in range(program.size)
        if words[at] == "__noinline__" and words[at - 1] not in ("(", ",", "::")
    ]
    for function in all_functions(program):
        each = function.declaration
        body = range(each.body or each.end, each.end)
        uses_gpu = any(
            words[at] == "<<<" or (words[at + 1] == "(" and RUNTIME_CALL.fullmatch(words[at]))
            for at in body
        )
        if uses_gpu and not each.head & {"__global__", "__device__"}:
            edits.append(replaced(range(program.partner[each.end - 1], each.end), syntax.never_run))
    return edits
