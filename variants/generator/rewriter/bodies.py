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
    # Code from a line that holds another function too could be either's.
    earlier = [program.words[at] for at in inclusion.lines[first] if at < each.start]
    later = [program.words[at] for at in inclusion.lines.get(last, []) if at >= each.end]
    name = "::".join(each.full_name)
    return Body(name, str(inclusion.file.path), first + ("}" in earlier), last - ("{" in later))


def bodies_of(callees: list[Callee]) -> list[Body]:
    return [body_of(function) for callee in callees for function in callee.definitions]
