"""Where the callees' bodies lie, by which the check of the machine code tells an inlined copy."""

from dataclasses import dataclass

from rewriter.callees import Callee, Function


@dataclass(frozen=True)
class Body:
    function: str
    file: str
    first_line: int
    last_line: int


def body_of(function: Function) -> Body:
    program, each = function.program, function.declaration
    first, last = program.line_of(each.body), program.line_of(each.end - 1)
    inclusion = program.places[each.body][0]
    # Code from a line that holds something else too, even a default argument, could be either's.
    defaults = {at for parameter in function.parameters for at in parameter.default}
    first += any(at < each.start or at in defaults for at in inclusion.lines[first])
    later = {program.words[at] for at in inclusion.lines.get(last, []) if at >= each.end}
    last -= bool(later - {";"})
    return Body("::".join(each.full_name), str(inclusion.file.path), first, last)


def bodies_of(callees: list[Callee]) -> list[Body]:
    return [body_of(function) for callee in callees for function in callee.definitions]
